"""Internal: what all three tasks share."""
