"""A file of each kind of model and each format gives the answers that it always gave.

These are tiny models of the made-up reviews. They must never be made again.
"""

import json
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest

import keras_bam
from tests.berts import aspect_rows
from tests.reviews import reviews

FOLDER = Path(__file__).parent / "fixtures"
TEXTS = ["房間和浴室，非常滿意。", "The plot was not good.", "", "Это очень плохо."]
BAM_ANSWERS = {1: [0.999964, 0.068584, 0.6, 0.6], 2: [0.999927, 0.079861, 0.6, 0.6]}
MIXED = "The food was good but the wine was bad."
BDPT_ANSWERS = {1: [0.995565, 0.005425], 2: [0.995565, 0.005425]}


@pytest.mark.parametrize("version", BAM_ANSWERS)
@pytest.mark.parametrize(
    "load", [keras_bam.load, keras_bam.load_predictor, keras.saving.load_model]
)
def test_a_bam_opens_whole(version, load):
    model = load(FOLDER / f"format-{version}-bam.keras")
    np.testing.assert_allclose(model.predict(TEXTS)[:, 1], BAM_ANSWERS[version], atol=1e-5)
    assert model.explain(TEXTS)[1].strongest(1)[0].text == "good"
    assert len(model.topics()) == 4
    assert model.training_rows == {"negative": 78, "positive": 118}
    evaluation = model.evaluate(*reviews(200), skip_learnt=True)
    assert (evaluation.skipped, evaluation.rows, model.held_out.rows) == (179, 21, 20)


def test_a_bam_of_format_1_takes_its_held_out_rows_out_of_its_counts_as_it_did():
    model = keras_bam.load(FOLDER / "format-1-bam.keras")
    assert model.evaluate(*reviews(200), skip_learnt=True).loss == pytest.approx(0.00984, abs=1e-4)


def test_a_bam_of_format_1_trains_on_and_is_saved_in_the_present_format(tmp_path):
    model = keras_bam.load(FOLDER / "format-1-bam.keras")
    steps = int(model.optimizer.iterations)
    model.fit(*reviews(100, seed=3), epochs=1, verbose=0)
    model.save(tmp_path / "m.keras")
    with zipfile.ZipFile(tmp_path / "m.keras") as archive:
        assert json.loads(archive.read("config.json"))["config"]["format_version"] == 2
    again = keras_bam.load(tmp_path / "m.keras")
    assert int(again.optimizer.iterations) > steps > 0
    np.testing.assert_array_equal(again.predict(TEXTS), model.predict(TEXTS))
    assert again.evaluate(*reviews(200)).learnt == 200


@pytest.mark.parametrize("version", BDPT_ANSWERS)
def test_a_bdpt_opens_whole(version):
    model = keras_bam.load(FOLDER / f"format-{version}-bdpt.keras")
    (aspects,) = model.find_aspects(MIXED)
    assert [aspect.text for aspect in aspects] == ["food", "wine"]
    good = [aspect.probabilities["good"] for aspect in aspects]
    np.testing.assert_allclose(good, BDPT_ANSWERS[version], atol=1e-5)
    assert model.evaluate(*aspect_rows(300), skip_learnt=True).skipped > 500
    with pytest.raises(ValueError, match="is a BDPT"):
        keras_bam.load_predictor(FOLDER / f"format-{version}-bdpt.keras")
