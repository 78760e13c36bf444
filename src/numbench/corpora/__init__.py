"""Internal: download, read and split the corpora."""
