"""Models that are asked how likely each candidate is: causal, and sequence to sequence."""
