"""The studies. Each folder has one's parameters, cells, steps, claims and part of the report."""
