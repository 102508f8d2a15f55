"""Labels texts with the model in this folder, using LiteRT and NumPy alone.

    python predict.py < texts.txt

Each line in gives one line of JSON out; `Tokenizer.read` says what a line holds. To port this
to an app, follow `Tokenizer` and `Classifier.probabilities`, then check your ids and
probabilities against cases.json. model.json names the oldest LiteRT that can run the model.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from keras_bam.core.decision import NO_LABEL, decide, decide_each
from keras_bam.text.longest_match import Tokenizer


class Classifier:
    """The model, its tokenizer and its classes."""

    def __init__(self, folder: Path) -> None:
        self.classes = json.loads((folder / "classes.json").read_bytes())
        self.thresholds = json.loads((folder / "model.json").read_bytes())["thresholds"]
        self.tokenizer = Tokenizer(json.loads((folder / "tokenizer.json").read_bytes()))
        self.interpreter = Interpreter(str(folder / "model.tflite"))
        self.input = self.interpreter.get_input_details()[0]["index"]
        self.output = self.interpreter.get_output_details()[0]["index"]

    def probabilities(self, ids: list[Any]) -> list[float]:
        """Runs the network on one text. With no ids, it gets one of padding."""
        batch = np.array([ids or [self.tokenizer.padding]], np.int32)
        # The input has no fixed length, so it is resized for each text.
        self.interpreter.resize_tensor_input(self.input, batch.shape)
        self.interpreter.allocate_tensors()
        self.interpreter.set_tensor(self.input, batch)
        self.interpreter.invoke()
        return self.interpreter.get_tensor(self.output)[0].tolist()

    def classify(self, line: str) -> dict[str, Any]:
        """Returns the label and score, or the labels; and the probabilities.

        A text that is not read has no label.
        """
        ids = self.tokenizer(**self.tokenizer.read(line))
        probabilities = self.probabilities(ids)
        batch, lengths = np.array([probabilities]), np.array([len(ids)])
        answer: dict[str, Any]
        if self.thresholds:
            (chosen,) = decide_each(batch, self.thresholds, lengths)
            answer = {"labels": [self.classes[index] for index in np.flatnonzero(chosen)]}
        else:
            (index,) = decide(batch, lengths)
            label = None if index == NO_LABEL else self.classes[index]
            answer = {"label": label, "score": max(probabilities)}
        return answer | {"probabilities": dict(zip(self.classes, probabilities, strict=True))}


def main() -> None:
    """Reads and writes UTF-8, under any locale."""
    classifier = Classifier(Path(__file__).parent)
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            result = classifier.classify(line.decode("utf-8-sig").rstrip("\r\n"))
        except ValueError as error:
            sys.exit(f"line {number}: {error}")
        sys.stdout.buffer.write(json.dumps(result, ensure_ascii=False).encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
