"""Internal: files as people have them, read into tables of text."""
