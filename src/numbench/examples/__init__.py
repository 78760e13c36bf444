"""Internal: masked examples and numeric vocabularies."""
