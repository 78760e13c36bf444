"""Internal: making a workspace, and moving one to the installed version."""
