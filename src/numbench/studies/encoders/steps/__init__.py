"""What the stages that these studies share run: one module each."""
