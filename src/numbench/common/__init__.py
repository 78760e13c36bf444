"""Internal: errors, files and parameters, as every stage handles them."""
