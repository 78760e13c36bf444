"""Internal: the schema of params.yaml, and the cells that it asks for."""
