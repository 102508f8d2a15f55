PYTHON ?= python$(shell cat .python-version)
# For TensorFlow 2.20, which Colab and the pinned server have.
OLDER_PYTHON ?= python3.13
BIN := .venv/bin
PARSERS := en_core_web_sm zh_core_web_sm

.PHONY: install demo test test-slow test-serving test-colab lint benchmarks speed clean

install: .venv/has-demo .venv/has-test .venv/has-lint .venv/parsers .venv/gensim

demo: .venv/has-demo
	$(BIN)/python examples/demo.py

test: .venv/has-test .venv/parsers .venv/gensim
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m 'not slow'

# Several workers, Spark and the notebooks. Spark needs Java.
test-slow: .venv/has-test .venv/parsers
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m slow

# Adds the tests that need the pinned server's own TensorFlow, and tf-models-official.
test-serving: .venv/has-test .venv/parsers .venv/server/ready
	SERVER_PYTHON=$(CURDIR)/.venv/server/bin/python $(BIN)/python -m pytest \
		tests/test_savedmodel.py tests/test_explain.py tests/test_bdpt.py tests/test_aspects.py \
		tests/test_checkpoints.py

# Runs the notebooks, with their install cells, in an environment that has Colab's versions.
test-colab: .venv/has-test .venv/parsers
	$(OLDER_PYTHON) -m venv --clear .venv/colab
	.venv/colab/bin/pip install --quiet --requirement tests/fixtures/colab.txt
	cp -R .venv/lib/*/site-packages/en_core_web_sm* .venv/colab/lib/*/site-packages
	COLAB_PYTHON=$(CURDIR)/.venv/colab/bin/python $(BIN)/python -m pytest tests/test_notebooks.py

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# These two need a C++ compiler for fastText, and the corpora: see docs/benchmarks.md.
benchmarks: .venv/has-benchmarks .venv/parsers .venv/gensim
	$(BIN)/python -m benchmarks

speed: .venv/has-benchmarks .venv/parsers
	$(BIN)/python -m benchmarks speed interfaces costs serving files bdpt.speed

clean:
	rm -rf .venv build *.egg-info

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(0 if (3, 13) <= sys.version_info < (3, 15) else "Needs Python 3.14 or 3.13: make PYTHON=python3.14 ...")'
	$(PYTHON) -m venv .venv

# The package with one of its extras, at the pinned versions.
.venv/has-%: pyproject.toml constraints.txt $(wildcard requirements/*) | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[$*]'
	touch $@

# spaCy's pipelines are not on PyPI. They come from conda-forge where micromamba is installed,
# or else from spaCy's own downloads. With neither in reach, the tests that parse are skipped.
.venv/parsers: | .venv/has-bdpt
	if micromamba create --yes --quiet --no-deps --prefix $(CURDIR)/.venv/conda --channel conda-forge \
		$(foreach name,$(PARSERS),spacy-model-$(name)=3.8.0) 2>/dev/null; then \
		site=$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])') && \
		find .venv/conda -name '*_core_web_sm*' ! -path '*/conda-meta/*' -prune -exec cp -R {} "$$site" \; && \
		touch $@; \
	elif $(foreach name,$(PARSERS),$(BIN)/python -m spacy download $(name) &&) true; then touch $@; \
	else echo "spaCy's pipelines could not be installed." >&2; fi

# PyPI has no gensim for Python 3.14, and conda-forge has. Without it, its tests are skipped.
.venv/gensim: | .venv/has-bdpt
	if $(BIN)/python -c 'import gensim' 2>/dev/null; then touch $@; \
	elif micromamba create --yes --quiet --no-deps --prefix $(CURDIR)/.venv/conda-gensim \
		--channel conda-forge 'gensim=4.4.0=py314*' 2>/dev/null; then \
		cp -R .venv/conda-gensim/lib/python3.14/site-packages/gensim* .venv/lib/python3.14/site-packages && \
		touch $@; \
	else echo "gensim could not be installed." >&2; fi

.venv/server/ready: | $(BIN)/pip
	$(OLDER_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet tensorflow==2.20.0 'tensorflow-text==2.20.*' tf-models-official==2.20.0 'setuptools<81'
	touch $@
