"""Internal: the classes that methods are built from. `numbench.methods` has the public names."""
