"""Our figures and corpora beside those that the two papers print. It runs no model."""
