import numpy as np
import pytest

from keras_bam.bam.counting import count
from keras_bam.bam.evidence import NgramEvidence

TEXTS = [np.array(ids, np.int32) for ids in ([1, 2, 2, 3], [2, 3], [4], [3, 1, 4])]
PARTS = np.array([[0, 0], [1, 2], [2, 0], [3, 0], [0, 0]])


def counted(texts, weights):
    layer = NgramEvidence(5, parts_per_word=2, parts=4, pair_buckets=25, classes=weights.shape[1])
    layer.build((None, None))
    layer.word_parts.assign(PARTS)
    layer.pair_offsets.assign(5 * np.arange(5))
    count(layer, texts, weights)
    return layer


@pytest.mark.parametrize("classes", [2, 3])
def test_evidence_is_the_smoothed_log_ratio_of_the_texts_that_have_a_feature(classes):
    weights = np.eye(classes, dtype=np.float32)[np.arange(4) % classes]
    totals = 1 + sum(len(set(text)) * vote for text, vote in zip(TEXTS, weights, strict=True))
    shares = totals / totals.sum()

    def ratio(*texts):
        inside = weights[list(texts)].sum(axis=0)
        outside = inside.sum() - inside
        logs = np.log(inside / shares + 2) - np.log(outside / (1 - shares) + 2)
        return 2 / 3 * logs[classes == 2 :]

    evidence = counted(TEXTS, weights)(np.array([[1, 2]], np.int32))

    # Word 1 is in texts 0 and 3. Its parts are in those, and (through word 2) in text 1.
    of_parts = (ratio(0, 3) + ratio(0, 1, 3)) / np.sqrt(2)
    first = [*of_parts, *ratio(0, 3), np.log(3) / 5, *ratio(0), np.log(2) / 5]
    second = [*ratio(0, 1, 3), *ratio(0, 1), np.log(3) / 5, *ratio(0), np.log(2) / 5]
    np.testing.assert_allclose(evidence[0], [first, second], atol=1e-6)


def test_leaving_a_text_s_weights_out_equals_never_having_counted_it():
    weights = np.random.default_rng(0).random((4, 3), np.float32)
    with_it, without_it = counted(TEXTS, weights), counted(TEXTS[1:], weights[1:])
    without_it.class_prior.assign(with_it.class_prior)
    ids = TEXTS[0][np.newaxis]

    left_out = with_it(ids, own_counts=weights[:1])

    np.testing.assert_allclose(left_out, without_it(ids, own_counts=0 * weights[:1]), atol=1e-6)
