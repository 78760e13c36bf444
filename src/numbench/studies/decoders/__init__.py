"""Losses and number encodings for decoders, compared on equal terms."""
