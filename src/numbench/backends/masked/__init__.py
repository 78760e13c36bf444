"""Run masked language models, such as BERT: tokenising, batching and the forward pass."""
