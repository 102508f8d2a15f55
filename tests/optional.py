"""Marks for tests that need a package which pip cannot always install."""

import importlib.util

import pytest

needs_gensim = pytest.mark.skipif(not importlib.util.find_spec("gensim"), reason="needs gensim")
