"""Internal: what the losses and the encodings share."""
