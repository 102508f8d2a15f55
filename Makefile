PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint benchmarks clean

install: .venv/has-demo .venv/has-test .venv/has-lint

demo: .venv/has-demo
	$(BIN)/python examples/demo.py

test: .venv/has-test
	$(BIN)/python -m pytest

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs a C++ compiler for fastText, and the corpora: see docs/benchmarks.md.
benchmarks: .venv/has-benchmarks
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.topics
	$(BIN)/python -m benchmarks.speed

clean:
	rm -rf .venv build *.egg-info

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit("Needs Python 3.11 or later: make PYTHON=python3.12 ..." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

# The package with one of its extras, at the pinned versions.
.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
