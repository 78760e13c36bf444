"""Number skills: generated questions with a written answer, one file each."""
