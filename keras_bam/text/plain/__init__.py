"""The tokenizers in plain Python, for devices. An export's `predict.py` has one written into it."""
