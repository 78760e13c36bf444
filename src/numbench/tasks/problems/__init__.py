"""Word problems: published ones and users' own, as they are and with their numbers changed."""
