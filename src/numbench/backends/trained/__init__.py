"""The encoders that the pipeline trains, each joined to the head of its task."""
