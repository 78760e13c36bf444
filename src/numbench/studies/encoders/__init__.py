"""What the studies that fine-tune encoders on corpora share. It is no study itself."""
