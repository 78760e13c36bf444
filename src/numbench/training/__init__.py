"""Internal: fine-tuning, checkpoints and devices."""
