"""What a decoder is trained to lower: one file each."""
