"""The probes study: what the tokens and hidden states of several models hold of numbers."""
