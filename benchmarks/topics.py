"""Whether the topics are alive, and the probabilities calibrated, on each first fold."""

import numpy as np
from scipy.stats import entropy

import keras_bam
from benchmarks import corpora
from benchmarks.models import trained


def vital_signs(model: keras_bam.BAM, texts: list[str]) -> list[str]:
    """Returns how far θ varies between texts, and how far α is from uniform."""
    import keras

    network = model.network
    outputs = [network.get_layer("topic_model"), network.get_layer("topic_attention")]
    probe = keras.Model(network.input, [outputs[0].output[0], outputs[1].output[1]])
    ids = keras.utils.pad_sequences(model.tokenizer.encode(texts), 200, "int32", "post", "post")
    mixtures, attention = probe.predict(ids, verbose=0)
    attention, topics = attention[ids > 0], mixtures.shape[1]
    return [
        f"{len(set(mixtures.argmax(axis=1)))} of {topics}",
        f"{np.abs(mixtures - mixtures.mean(axis=0)).sum(axis=1).mean() / 2:.2f}",
        f"{attention.max(axis=1).mean() * topics:.1f}",
        f"{entropy(attention, axis=1).mean() / np.log(topics):.2f}",
    ]


def calibration_error(model: keras_bam.BAM, texts: list[str], labels: list[str]) -> float:
    """Returns the mean gap between score and accuracy, over ten bins of equal size."""
    results = zip(model.classify(texts), labels, strict=True)
    ranked = np.array(sorted((result.score, result.label == label) for result, label in results))
    return float(np.mean([abs(np.subtract(*b.mean(axis=0))) for b in np.array_split(ranked, 10)]))


def main() -> None:
    """Prints a Markdown table, and each default model's topics."""
    print(
        "| | accuracy | calibration error | leading topics | θ's spread | α's peak | α's entropy |"
    )
    print("|---|---|---|---|---|---|---|")
    words = []
    for name, preset in [*((name, "default") for name in corpora.NAMES), ("hotel", "paper")]:
        model, (texts, labels) = trained(name).model, corpora.columns(trained(name).test)
        if preset == "paper":
            model = keras_bam.build_bam(preset)
            model.fit(*corpora.columns(trained(name).train), verbose=0)
        cells = [
            f"{model.evaluate(texts, labels).accuracy:.1%}",
            f"{calibration_error(model, texts, labels):.1%}",
            *vital_signs(model, texts),
        ]
        print(f"| {name}, {preset} | {' | '.join(cells)} |", flush=True)
        words += [f"\n{name}, {preset}:", *model.topics()[:16]]
    print(*words, sep="\n")
