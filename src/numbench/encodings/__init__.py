"""Internal: how a numeral enters a model, one way to a file."""
