"""Internal: what a model is asked, worked out with no model: examples, vocabularies, baselines."""
