"""Makes flat rows of records that hold objects, or lists of reviews."""

from collections.abc import Iterator, Sequence
from typing import Any

from keras_bam.data import names

Record = dict[str, Any]


def flatten(record: Record, prefix: str = "") -> Record:
    """Gives each field of an inner object a name of its own.

    >>> flatten({"id": 1, "review": {"text": "Good"}})
    {'id': 1, 'review.text': 'Good'}
    """
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def has_text(record: Record) -> bool:
    """Says whether `record` has a string under a usual name of texts."""
    fields = flatten(record).items()
    return any(isinstance(value, str) and names.field_of(key) == "text" for key, value in fields)


def path_to_texts(records: Sequence[Any]) -> list[str]:
    """Returns the names of the lists, one within another, whose items are the texts.

    It is empty if the records have texts of their own, or if no one list can be meant.

    >>> path_to_texts([{"name": "Inn", "reviews": [{"text": "Good"}]}])
    ['reviews']
    """
    objects = [flatten(record) for record in records if isinstance(record, dict)]
    if any(map(has_text, objects)):
        return []
    lists: dict[str, list[Any]] = {}
    for record in objects:
        for key, value in record.items():
            if isinstance(value, list) and not names.is_foreign(key):
                lists.setdefault(key, []).extend(value)
    paths = []
    for key, items in lists.items():
        are_texts = items and isinstance(items[0], str) and names.is_list_of_texts(key)
        if are_texts or any(has_text(item) for item in items if isinstance(item, dict)):
            paths.append([key])
        elif inner := path_to_texts(items):
            paths.append([key, *inner])
    return paths[0] if len(paths) == 1 else []


def inner_records(record: Record, path: Sequence[str]) -> Iterator[Record]:
    """Yields the items of the lists at `path`, with the fields around them as `group`."""
    if not path:
        yield record
        return
    outer = flatten(record)
    items = outer.pop(path[0], None) or []
    for item in items if isinstance(items, list) else [items]:
        inner = item if isinstance(item, dict) else {"text": item}
        yield from inner_records(inner | {names.GROUP: outer}, path[1:])


def is_label_studio(record: Any) -> bool:
    """Says whether `record` is a task, as Label Studio exports it."""
    match record:
        case {"data": dict(), "annotations": list()}:
            return True
    return False


def from_label_studio(task: Record) -> Record:
    """Returns a task's data, the answers to each question, and all of them as `label`."""
    answers: dict[str, list[list[Any]]] = {}
    for annotation in task.get("annotations") or ():
        match annotation:
            case {"result": list(results)} if not annotation.get("was_cancelled"):
                for result in results:
                    match result:
                        case {"from_name": question, "value": {"choices": list(choices)}}:
                            answers.setdefault(question, []).append(choices)
                        case {"from_name": question, "value": {"rating": rating}}:
                            answers.setdefault(question, []).append([rating])
    return {
        "id": task.get("id"),
        "data": task.get("data"),
        "annotations": {question: _agreed(own) for question, own in answers.items()},
        "label": _agreed([answer for own in answers.values() for answer in own]),
    }


def _agreed(answers: list[list[Any]]) -> list[Any]:
    """Returns the one answer. Those that differ stay apart, as they are not several labels."""
    distinct = list({frozenset(map(str, answer)): answer for answer in answers}.values())
    return distinct[0] if len(distinct) == 1 else distinct
