"""Internal: one module for each step, named for its verb and what that acts on.

Each has one function, `run`, which takes the stage's `Inputs` and the arguments in dvc.yaml. Steps
have modules of their own so that each imports, and is rerun by, no more code than it needs.
"""
