"""Rank the numerals that could fill a gap: the back ends of the `rank` request."""
