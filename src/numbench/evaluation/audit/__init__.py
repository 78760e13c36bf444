"""Whether a classifier that already exists leans on numbers, and on what about them."""
