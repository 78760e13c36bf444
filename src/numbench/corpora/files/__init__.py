"""Internal: read users' files of any common format into tables of text."""
