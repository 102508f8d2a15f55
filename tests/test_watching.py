"""Which version a server takes, when some are broken or half copied."""

import functools
import os
import shutil

import pytest

from keras_bam.deploy import embedded, integrity, model_server
from keras_bam.deploy.backend import StatusRequest
from keras_bam.deploy.watching import Watcher

FILES = ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"]


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "hotel")


@pytest.fixture(params=["embedded", "tensorflow_model_server"])
def engine(request, tmp_path):
    """A function that loads a version, and one that lists the versions on offer."""
    if request.param == "embedded":
        backend, question = embedded.Embedded("hotel"), StatusRequest(model_spec={"name": "hotel"})

        def available():
            statuses = backend.answer(question, 1).model_version_status
            return [status.version for status in statuses if status.state == status.AVAILABLE]

        return backend.load, available
    links = tmp_path / "links"
    links.mkdir()
    return functools.partial(model_server._link, links), lambda: list(map(int, os.listdir(links)))


def settle(watcher):
    for _ in range(3):
        watcher.poll()


def test_a_slow_copy_is_taken_once_whole_and_can_be_rolled_back(folder, engine, capsys):
    load, available = engine
    watcher = Watcher(folder, load)
    (folder / "2/variables").mkdir(parents=True)
    for name in FILES:
        content = (folder / "1" / name).read_bytes()
        (folder / "2" / name).write_bytes(content[: len(content) // 2])
        settle(watcher)
        assert available() == [1]
        assert capsys.readouterr().err.count("Still serving version 1.") == 1
        (folder / "2" / name).write_bytes(content)
    settle(watcher)
    assert available() == [2]
    shutil.rmtree(folder / "2")
    settle(watcher)
    assert available() == [1]


def test_a_broken_newest_version_does_not_stop_a_start(folder, engine, capsys):
    load, available = engine
    (folder / "2").mkdir()
    (folder / "10").touch()
    settle(Watcher(folder, load))
    assert available() == [1]
    assert capsys.readouterr().err.count("is not a whole export") == 2


def test_a_broken_newest_version_does_not_hide_a_new_good_one(folder, engine):
    load, available = engine
    (folder / "9").mkdir()
    watcher = Watcher(folder, load)
    shutil.copytree(folder / "1", folder / "2")
    settle(watcher)
    assert available() == [2]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["missing", "empty", "zeros"])
def test_a_damaged_file_is_found_without_running_the_model(folder, name, damage):
    path = folder / "1" / name
    size = path.stat().st_size
    path.unlink()
    if damage != "missing":
        path.write_bytes(bytes(size if damage == "zeros" else 0))
    with pytest.raises(ValueError, match="is not a whole export"):
        integrity.checked_graph(folder / "1")
