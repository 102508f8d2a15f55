"""The notebooks run, on made-up rows in the place of their corpora.

With `make test-colab` they run on Colab's versions, and so do their install cells.
"""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import nbclient
import nbformat
import pytest

from tests.berts import aspect_rows, needs_parsers
from tests.files import write, write_tree
from tests.reviews import reviews

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
COLAB_PYTHON = os.environ.get("COLAB_PYTHON")

# Colab's kernel starts with its own module imported, and with requests and chardet.
_AS_ON_COLAB = """
import sys, types, requests
files = types.SimpleNamespace(upload=lambda: {"uploaded.csv": b""})
sys.modules["google.colab"] = types.SimpleNamespace(files=files)
"""


def installed():
    command = [COLAB_PYTHON, "-m", "pip", "list", "--format=freeze"]
    return set(subprocess.check_output(command, text=True).split())


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """The kernel's name. Colab's gets a zip of the project, and must keep all that it had."""
    if not COLAB_PYTHON:
        yield "python3"
        return
    names = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    with zipfile.ZipFile(tmp_path / "keras_bam.zip", "w") as archive:
        for name in names:
            archive.write(ROOT / name, f"keras_bam-main/{name}")
    command = [COLAB_PYTHON, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    environment = {"PYTHONPATH": "", "PATH": f"{Path(COLAB_PYTHON).parent}:${{PATH}}"}
    spec = {"argv": command, "env": environment, "display_name": "Colab", "language": "python"}
    write_tree(tmp_path, {"kernels/colab/kernel.json": json.dumps(spec)})
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    before = installed()
    yield "colab"
    assert before - installed() == set()


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("1_first_model", "<iframe"),
        pytest.param("2_aspects", "predicate", marks=needs_parsers),
        ("3_export_and_serve", "model.tflite"),
        ("4_own_network", "val_accuracy"),
    ],
)
def test_it_runs_and_shows_its_result(name, shown, bert, kernel, tmp_path):
    notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4)
    small = f"texts, labels = {reviews(100)}"
    if "aspects" in name:
        small = f"backbone = {str(bert)!r}\n"
        small += f"inputs, labels = test_inputs, test_labels = {aspect_rows(20)}"
    for cell in notebook.cells:
        for tag in cell.metadata.get("tags", []):
            cell.source = {"install": cell.source if COLAB_PYTHON else "", "parameters": small}[tag]
    if COLAB_PYTHON:
        notebook.cells.insert(0, nbformat.v4.new_code_cell(_AS_ON_COLAB))
    upload = tmp_path / ("uploaded.csv" if COLAB_PYTHON else "reviews.csv")
    write(upload, zip(["评论", *reviews(100)[0]]), "gb18030")

    nbclient.execute(notebook, cwd=str(tmp_path), kernel_name=kernel)

    assert shown in str([cell.get("outputs") for cell in notebook.cells])
