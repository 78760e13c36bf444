"""The one training loop, with its checkpoints and the kinds of model that it trains."""
