"""Training losses for decoders: one file each."""
