"""Internal: encoders, batching and training."""
