"""The decoder study's model: a causal language model with a number encoding."""
