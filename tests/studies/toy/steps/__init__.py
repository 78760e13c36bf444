"""What its stage runs."""
