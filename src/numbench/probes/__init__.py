"""What a model's tokens and hidden states hold of numbers. See docs/reference/probes.md.

`measure.probe_model` reads a `network`'s hidden states on `examples`, and fits `linear` probes.
`questions` asks the model the same, and `scores` sets the two beside each other.
"""
