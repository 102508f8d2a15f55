"""Finds aspects and their opinions with the model in this folder, using LiteRT and NumPy alone.

    python find_aspects.py < texts.txt

Each line of text gives one line of JSON. To port this to an app, follow `LiteEncoder`. A model
that reads syntax gives no labels here, as those need a parser.
"""

import json
import sys
from pathlib import Path
from typing import Any

from keras_bam.runtime.encoder import LiteEncoder
from keras_bam.text.longest_match import Tokenizer


class AspectFinder:
    """The model, its tokenizer and its classes."""

    def __init__(self, folder: Path) -> None:
        self.classes = json.loads((folder / "classes.json").read_bytes())
        self.tokenizer: Any = Tokenizer(json.loads((folder / "tokenizer.json").read_bytes()))
        self.encoder = LiteEncoder(folder / "model.tflite")

    def find(self, text: str) -> list[dict[str, Any]]:
        """Returns each aspect, once for each of its opinions."""
        aspects = []
        for spans, probabilities in self.encoder.find_aspects(self.tokenizer, [text])[0]:
            start, end, first, last = spans
            aspect = {"text": text[start:end], "start": start, "end": end}
            if "syntax" not in self.tokenizer.tables["inputs"]:
                aspect["label"] = self.classes[probabilities.argmax()]
                aspect["score"] = float(probabilities.max())
            if last:
                aspect |= {"opinion": text[first:last], "opinion_start": first, "opinion_end": last}
            aspects.append(aspect)
        return aspects


def main() -> None:
    """Reads and writes UTF-8, under any locale."""
    finder = AspectFinder(Path(__file__).parent)
    for line in sys.stdin.buffer:
        aspects = finder.find(line.decode("utf-8-sig", "replace").rstrip("\r\n"))
        sys.stdout.buffer.write(
            json.dumps({"aspects": aspects}, ensure_ascii=False).encode() + b"\n"
        )
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
