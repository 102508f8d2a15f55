"""The notebooks run, on made-up rows in the place of their corpora."""

from pathlib import Path

import nbclient
import nbformat
import pytest

from tests.berts import aspect_rows, needs_parsers
from tests.reviews import reviews

FOLDER = Path(__file__).parent.parent / "notebooks"


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("1_first_model", "<iframe"),
        pytest.param("2_aspects", "predicate", marks=needs_parsers),
        ("3_export_and_serve", "model.tflite"),
        ("4_own_network", "val_accuracy"),
    ],
)
def test_it_runs_and_shows_its_result(name, shown, bert, tmp_path):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", 4)
    small = f"texts, labels = {reviews(100)}"
    if "aspects" in name:
        small = f"backbone = {str(bert)!r}\n"
        small += f"inputs, labels = test_inputs, test_labels = {aspect_rows(20)}"
    for cell in notebook.cells:
        for tag in cell.metadata.get("tags", []):
            cell.source = {"install": "", "parameters": small}[tag]

    nbclient.execute(notebook, cwd=str(tmp_path))

    assert shown in str([cell.get("outputs") for cell in notebook.cells])
