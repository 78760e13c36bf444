"""Any model on any task, with no training."""
