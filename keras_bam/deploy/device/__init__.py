"""The source of an export's `predict.py`: the runner, with one tokenizer written into it."""
