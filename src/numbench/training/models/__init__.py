"""Internal: an encoder joined to a head, for each task."""
