import os

import pytest
from hypothesis import settings

import keras_bam
from keras_bam.cli.main import main
from tests.berts import aspect_rows, weights_that_read_ahead, write_bert
from tests.reviews import reviews

# The networks here are too small to gain from threads, and each core has a worker of its own.
os.environ.update(TF_NUM_INTRAOP_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def model():
    """A default model of made-up Chinese and English reviews. Tests must not change it."""
    model = keras_bam.build_bam()
    model.fit(*reviews(600), verbose=0)
    return model


@pytest.fixture(scope="session")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "模型.keras"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def exported(model, tmp_path_factory):
    """The folder of versions, which is named hotel."""
    return model.export(tmp_path_factory.mktemp("exported") / "hotel").parent


@pytest.fixture
def run(capsys):
    """Runs the command, checks its exit status, and returns what it printed."""

    def run(*arguments, status=0):
        code, printed = main(list(map(str, arguments))), capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    """The folder of a tiny BERT."""
    return write_bert(tmp_path_factory.mktemp("bert"), weights_that_read_ahead())


@pytest.fixture(scope="session")
def bdpt(bert):
    """A default model of made-up aspects. Tests must not change it."""
    model = keras_bam.build_bdpt(bert)
    model.fit(*aspect_rows(300), epochs=4, verbose=0)
    return model
