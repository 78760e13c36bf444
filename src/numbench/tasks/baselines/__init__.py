"""Internal: predictions that take no language model."""
