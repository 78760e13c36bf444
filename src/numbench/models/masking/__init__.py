"""Internal: the classifier and the span reader of the masking study."""
