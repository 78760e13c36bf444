"""Number encodings for decoders, which say how a number goes in and comes out: one file each."""
