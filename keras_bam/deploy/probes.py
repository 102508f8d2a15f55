"""Made-up rows, to warm a server up and to check an export. None is from the training data."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

from keras_bam.core.task import Inputs, Task
from keras_bam.data.inputs import read_inputs
from keras_bam.text.features import INTEGER_INPUTS

_AWKWARD = [
    "The room was clean, but breakfast wasn't good.",
    "房间很干净，但是早餐不太好。",
    "房 間 很乾淨！",
    "ＮＯＴ ｂａｄ, Café-like & notable",
    "iPhone15的电池\tunbelievablyyy\u200b差🦖",
    "🦖",
    "",
]
_COMMON_TOKENS = 5_000


def rows(task: Task, tokens: Sequence[str], count: int) -> Inputs:
    """Returns awkward texts, then `count` that are the model's own tokens in a random order."""
    rng = random.Random(0)
    tokens = tokens[1:_COMMON_TOKENS]
    made_up = (" ".join(rng.choices(tokens, k=rng.randint(1, 30))) for _ in range(count))
    texts = [*_AWKWARD, *made_up]
    columns = {
        "text": texts,
        "aspect": [text.strip()[-4:] for text in texts],
        "parent": texts[::-1],
    }
    return read_inputs(task, {field: columns[field] for field in task.fields})


def warm_up(names: Iterable[str], count: int) -> dict[str, list[Any]]:
    """Returns `count` rows for a signature that has these inputs."""
    return {name: [1 if name in INTEGER_INPUTS else _AWKWARD[0].encode()] * count for name in names}
