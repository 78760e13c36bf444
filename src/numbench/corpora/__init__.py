"""Internal: published, users' and generated corpora, each read into one table with splits."""
