"""Internal: finding the back end for a model of any kind, and putting questions to it."""
