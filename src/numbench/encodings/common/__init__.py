"""Internal: the base class of the encodings, and how one is found."""
