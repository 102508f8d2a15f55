"""Runs a BDPT's TFLite model on batches of tokens, with LiteRT and NumPy alone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from keras_bam.text.subwords import CHANNELS, ID, SubwordTokenizer
from keras_bam.text.tags import tagged_spans

_BATCH_TOKENS = 256


class LiteEncoder:
    """A model of aspects has two more signatures, so that it reads a text only once.

    `stage_1` maps `ids` to `states` and the `tags` of the aspects. `stage_2` maps those `states`,
    and `ids` with one aspect marked, to `probabilities`; and to the `tags` of its opinions, if the
    model knows opinions.

    Args:
        path: The `model.tflite`.
        threads: How many threads run it.
    """

    def __init__(self, path: Path, threads: int = 1) -> None:
        interpreter = Interpreter(str(path), num_threads=threads)
        names = interpreter.get_signature_list()
        self.runners = {name: interpreter.get_signature_runner(name) for name in names}

    def classify(self, rows: Sequence[list[Any]]) -> list[dict[str, np.ndarray]]:
        """Returns the outputs for each row of tokens."""
        if "stage_1" not in self.runners:
            return self.run("serving_default", rows)
        keys = [tuple(token[ID] for token in row) for row in rows]
        texts = dict(zip(keys, rows, strict=True))
        encoded = dict(zip(texts, self.run("stage_1", [*texts.values()]), strict=True))
        return self.run("stage_2", rows, [encoded[key]["states"] for key in keys])

    def find_aspects(
        self,
        tokenizer: SubwordTokenizer,
        texts: Sequence[str],
        parse: Callable[[list[str], list[tuple[int, int]]], list[str]] | None = None,
    ) -> list[list[tuple[tuple[int, ...], np.ndarray]]]:
        """Returns, for each text, each pair of an aspect and an opinion, with its probabilities.

        A pair is the start and end of both. An aspect with no opinion has zeros for it.

        Args:
            tokenizer: The model's.
            texts: The texts.
            parse: For a model with syntax, gives the marks for texts and the spans of aspects.
        """
        tokens = [tokenizer.with_spans(text) for text in texts]
        encoded = self.run("stage_1", tokens)
        owners: list[int] = []
        spans: list[tuple[int, int]] = []
        for index, (own, outputs) in enumerate(zip(tokens, encoded, strict=True)):
            spans += tagged_spans(own, outputs["tags"][: len(own)])
            owners += [index] * (len(spans) - len(owners))
        marks = parse([texts[index] for index in owners], spans) if parse else [""] * len(spans)
        rows = [
            tokenizer.mark(tokens[index], *span, syntax)
            for index, span, syntax in zip(owners, spans, marks, strict=True)
        ]
        answers = self.run("stage_2", rows, [encoded[index]["states"] for index in owners])
        found: list[list[tuple[tuple[int, ...], np.ndarray]]] = [[] for _ in texts]
        for index, span, row, answer in zip(owners, spans, rows, answers, strict=True):
            opinions = tagged_spans(row, answer["tags"][: len(row)]) if "tags" in answer else []
            found[index] += [
                ((*span, *own), answer["probabilities"]) for own in opinions or [(0, 0)]
            ]
        return found

    def run(
        self, signature: str, rows: Sequence[list[Any]], states: Sequence[np.ndarray] = ()
    ) -> list[dict[str, np.ndarray]]:
        """Pads rows of about one length together. The outputs for tokens keep that padding."""
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
        results: list[dict[str, np.ndarray]] = [{}] * len(rows)
        while order:
            width = max(len(rows[order[0]]), 1)
            size = max(_BATCH_TOKENS // width, 1)
            batch, order = order[:size], order[size:]
            inputs = {"ids": np.zeros((len(batch), width, CHANNELS), np.int32)}
            if states:
                inputs["states"] = np.zeros((len(batch), width, states[0].shape[1]), np.float32)
            for place, index in enumerate(batch):
                if length := len(rows[index]):
                    inputs["ids"][place, :length] = [token[:CHANNELS] for token in rows[index]]
                    if states:
                        inputs["states"][place, :length] = states[index][:length]
            outputs = self.runners[signature](**inputs)
            for place, index in enumerate(batch):
                results[index] = {name: output[place] for name, output in outputs.items()}
        return results
