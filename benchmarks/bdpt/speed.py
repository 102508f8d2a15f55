"""BDPT with BERT-base, parsing included, beside `transformers` on PyTorch's CPU build.

Each side runs in a process of its own, as two thread pools would fight for the cores.
"""

import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import markdown_table, run_process
from keras_bam import datasets

BACKBONE = "google-bert/bert-base-uncased"
PREDICTED, TRAINED = 500, 640
BATCH_SIZES = (8, 32)


def rows(split: str, count: int) -> tuple[list[str], list[str], list[str]]:
    """Returns texts, terms and labels of SemEval's restaurants, in the order of the file."""
    own = datasets.load("semeval2014-restaurants", split)
    start = random.Random(0).randrange(len(own) - count)
    return tuple(c[start : start + count] for c in (own.texts, own.columns["aspect"], own.labels))


def seconds(work: Callable[[], object]) -> float:
    """Returns the wall time of one call."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ours() -> dict[str, float]:
    """Returns rows a second. Training is a second epoch, with the graph already built."""
    import keras_bam

    model, ends = keras_bam.build_bdpt(f"hf://{BACKBONE}"), []
    import keras

    texts, terms, labels = rows("train", TRAINED)
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    model.fit({"text": texts, "aspect": terms}, labels, 32, 2, 0, [clock], validation_split=0)
    speeds = {"fine-tuning": TRAINED / (ends[1] - ends[0])}
    texts, terms, _ = rows("test", PREDICTED)
    model.predict({"text": texts[:50], "aspect": terms[:50]})
    speed = PREDICTED / seconds(lambda: model.predict({"text": texts, "aspect": terms}))
    speeds |= dict.fromkeys(("float32", "bfloat16"), speed)  # The names are the peer's types.
    alone = [{"text": text, "aspect": term} for text, term in zip(texts[:20], terms, strict=False)]
    return speeds | {"one text": len(alone) / seconds(lambda: list(map(model.predict, alone)))}


def theirs() -> dict[str, float]:
    """Returns the same for the pipeline at its best batch size, and for the guide's Trainer."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(BACKBONE)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(BACKBONE, num_labels=3)
    texts, terms, labels = rows("train", TRAINED // 2)
    classes = sorted(set(labels))
    data = [
        {**tokenizer(text, term, truncation=True), "labels": classes.index(label)}
        for text, term, label in zip(texts, terms, labels, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        settings = {"per_device_train_batch_size": 16, "num_train_epochs": 1, "save_strategy": "no"}
        arguments = transformers.TrainingArguments(
            folder, learning_rate=2e-5, weight_decay=0.01, **settings
        )
        trainer = transformers.Trainer(
            model, arguments, train_dataset=data, processing_class=tokenizer
        )
        speeds = {"fine-tuning": len(data) / seconds(trainer.train)}

    pairs = [{"text": a, "text_pair": b} for a, b, _ in zip(*rows("test", PREDICTED), strict=True)]
    for name in ["float32"] + ["bfloat16"] * torch.ops.mkldnn._is_mkldnn_bf16_supported():
        model = model.eval().to(getattr(torch, name))
        classify = transformers.pipeline("text-classification", model, tokenizer=tokenizer)
        classify(pairs[:16], batch_size=8)
        times = (seconds(lambda n=n, f=classify: f(pairs, batch_size=n)) for n in BATCH_SIZES)
        speeds[name] = PREDICTED / min(times)
    return speeds | {"one text": 20 / seconds(lambda: list(map(classify, pairs[:20])))}


def main() -> None:
    """Prints the table."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {side: Path(folder, side) for side in ("ours", "theirs")}
        costs = [run_process(sys.executable, "-m", __name__, *pair) for pair in paths.items()]
        first, second = (json.loads(path.read_bytes()) for path in paths.values())
    table = [
        [k, f"{first[k]:.1f}", f"{second[k]:.1f}", f"{first[k] / second[k]:.2f}"] for k in second
    ]
    print(
        markdown_table(["rows/s", "BDPT", "transformers", "ratio"], [*table, ["all", *costs, ""]])
    )


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(globals()[sys.argv[1]]()), "ascii")
