"""What this study's stages run: one module each."""
