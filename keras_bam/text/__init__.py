"""From rows to ids: the vocabulary, the tokenizer and word vectors."""
