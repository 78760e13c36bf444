"""A reproducible benchmark of what language models know about numbers."""
