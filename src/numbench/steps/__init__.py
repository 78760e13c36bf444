"""What every step of the pipeline uses: its watched inputs, fingerprints, and training."""
