"""Runs benchmarks by name, and prints their tables. They share the models that they train.

python -m benchmarks [PART ...]
"""

import importlib
import sys

SPEED = ("speed", "interfaces", "costs", "serving", "files", "bdpt.speed")
TRAINING = ("bdpt.accuracy", "few_labels", "multilabel", "papers.reproduce")
READY_MADE = ("ready_made", "complaints", "transfer")
QUALITY = (*READY_MADE, "accuracy", "topics", "coherence", "faithfulness")
PARTS = (*QUALITY, *SPEED, *TRAINING)

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        if part not in PARTS:
            sys.exit(f"Choose from {', '.join(PARTS)}.")
        print(f"\n## {part}\n", flush=True)
        importlib.import_module(f"benchmarks.{part}").main()
