"""Models that label, score or answer texts: the back ends of the `predict` request."""
