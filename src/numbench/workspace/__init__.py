"""Internal: a workspace's parameters and cells, and how one is made and run."""
