"""Greedy text generation with a local model: the back ends of the `generate` request."""
