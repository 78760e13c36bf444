"""Train on one range of numbers and test outside it, with the masking study's stages."""
