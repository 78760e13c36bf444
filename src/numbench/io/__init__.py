"""Internal: errors, whole-or-nothing writing, paths, stored formats and provenance."""
