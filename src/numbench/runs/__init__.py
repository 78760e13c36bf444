"""The cells of a study, the store of their results, and the runner that asks a model."""
