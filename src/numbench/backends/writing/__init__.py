"""Local models that write an answer: causal, and sequence to sequence."""
