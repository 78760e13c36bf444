"""Internal: masked language models, such as BERT and RoBERTa."""
