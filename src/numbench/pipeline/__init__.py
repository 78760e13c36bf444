"""Internal: the stages' work, and how workspaces are made, run and upgraded."""
