"""Internal: the base classes of a decoder's losses and encodings, and how they are found."""
