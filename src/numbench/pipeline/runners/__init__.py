"""Internal: running stages side by side, on this machine or on a Slurm cluster."""
