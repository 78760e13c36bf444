"""Internal: the task of predicting a masked numeral."""
