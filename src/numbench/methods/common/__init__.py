"""Internal: what methods are built from. `numbench.methods` has the public names."""
