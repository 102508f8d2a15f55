"""The training set and the vocabulary of the ready-made model, from a folder of corpora."""
