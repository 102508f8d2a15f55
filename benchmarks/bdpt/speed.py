"""BDPT with RoBERTa-base, parsing included, beside `transformers` on PyTorch's CPU build.

Each side runs in a process of its own, as two thread pools would fight for the cores.
"""

import functools
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.measuring import markdown_table, run_process
from keras_bam import datasets

BACKBONE = "FacebookAI/roberta-base"
PREDICTED, TRAINED, ALONE = 240, 320, 20
BATCH_SIZES = (8, 32)

type Speeds = dict[str, dict[str, float]]
"""Rows a second, for each way to run the model and each job."""


def rows(split: str, count: int) -> tuple[list[str], list[str], list[str]]:
    """Returns texts, terms and labels of SemEval's restaurants, in the order of the file."""
    own = datasets.load("semeval2014-restaurants", split)
    start = random.Random(0).randrange(len(own) - count)
    return tuple(c[start : start + count] for c in (own.texts, own.columns["aspect"], own.labels))


def seconds(work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    """Returns the wall time of one call."""
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def ours() -> Speeds:
    """Times the Keras model and its int8 export. Training is a second epoch."""
    import keras_bam

    model, ends = keras_bam.build_bdpt(f"hf://{BACKBONE}"), []
    import keras

    texts, terms, labels = rows("train", TRAINED)
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    model.fit({"text": texts, "aspect": terms}, labels, 8, 2, 0, [clock], validation_split=0)
    texts, terms, _ = rows("test", PREDICTED)
    sentences = list(dict.fromkeys(texts))
    alone = [{"text": text, "aspect": term} for text, term in zip(texts, terms, strict=True)]

    def measure(own: Any) -> dict[str, float]:
        own.predict({"text": texts[:16], "aspect": terms[:16]})
        own.find_aspects(sentences[:8])
        return {
            "many rows": PREDICTED / seconds(own.predict, {"text": texts, "aspect": terms}),
            "one row": ALONE / seconds(list, map(own.predict, alone[:ALONE])),
            "finding aspects": len(sentences) / seconds(own.find_aspects, sentences),
            "aspects for each sentence": sum(map(len, own.find_aspects(sentences[:30]))) / 30,
        }

    speeds = {"BDPT": {"fine-tuning": TRAINED / (ends[1] - ends[0])} | measure(model)}
    with tempfile.TemporaryDirectory() as folder:
        export = keras_bam.load_predictor(model.export(Path(folder, "lite"), "tflite"))
        return speeds | {"BDPT, int8 export": measure(export)}


def theirs() -> Speeds:
    """Times the guide's Trainer, and the pipelines at their best batch size in each precision.

    Aspects are found in two steps: one model tags a sentence, and another reads it
    again with each aspect.
    """
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(BACKBONE)
    classifier = transformers.AutoModelForSequenceClassification.from_pretrained(
        BACKBONE, num_labels=3
    )
    tagger = transformers.AutoModelForTokenClassification.from_pretrained(BACKBONE, num_labels=3)
    texts, terms, labels = rows("train", TRAINED // 4)
    data = [
        {**tokenizer(text, term), "labels": sorted(set(labels)).index(label)}
        for text, term, label in zip(texts, terms, labels, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        settings = {"per_device_train_batch_size": 16, "num_train_epochs": 1, "save_strategy": "no"}
        arguments = transformers.TrainingArguments(
            folder, learning_rate=2e-5, weight_decay=0.01, **settings
        )
        trainer = transformers.Trainer(
            classifier, arguments, train_dataset=data, processing_class=tokenizer
        )
        speeds = {"transformers, float32": {"fine-tuning": len(data) / seconds(trainer.train)}}

    texts, terms, _ = rows("test", PREDICTED)
    pairs = [{"text": text, "text_pair": term} for text, term in zip(texts, terms, strict=True)]
    sentences = list(dict.fromkeys(texts))
    precisions: dict[str, Callable[[Any], Any]] = {
        "float32": lambda model: model,
        "int8": functools.partial(
            torch.ao.quantization.quantize_dynamic, qconfig_spec={torch.nn.Linear}
        ),
    }
    if torch.ops.mkldnn._is_mkldnn_bf16_supported():
        precisions["bfloat16"] = lambda model: model.to(torch.bfloat16)
    for name, convert in precisions.items():
        classify, tag = (
            transformers.pipeline(task, convert(model.eval()), tokenizer=tokenizer)
            for task, model in (("text-classification", classifier), ("ner", tagger))
        )
        classify(pairs[:16], batch_size=8)
        best, size = min((seconds(classify, pairs, batch_size=n), n) for n in BATCH_SIZES)
        tagging = seconds(tag, sentences, batch_size=size)
        speeds.setdefault(f"transformers, {name}", {}).update(
            {
                "many rows": PREDICTED / best,
                "one row": ALONE / seconds(list, map(classify, pairs[:ALONE])),
                "finding aspects": len(sentences) / (best + tagging),
                "aspects for each sentence": PREDICTED / len(sentences),
            }
        )
    return speeds


def main() -> None:
    """Prints the table."""
    speeds: Speeds = {}
    with tempfile.TemporaryDirectory() as folder:
        for side in ("ours", "theirs"):
            cost = run_process(sys.executable, "-m", __name__, side, path := Path(folder, side))
            speeds |= json.loads(path.read_bytes())
            print(f"{side}: {cost}")
    jobs = list(speeds["BDPT"])
    table = [[k, *(f"{v[job]:.1f}" if job in v else "" for job in jobs)] for k, v in speeds.items()]
    print(markdown_table(["rows/s", *jobs], table))


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(globals()[sys.argv[1]]()), "ascii")
