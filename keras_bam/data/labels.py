"""Labels as files spell them: one class in several spellings, and stars for classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

STARS = "1-2=negative,3=neutral,4-5=positive"

_NUMBER = r"[+-]?\d{1,20}(?:[.,]\d{1,20})?(?:[eE][+-]\d\d?)?"
_RATING = re.compile(rf"({_NUMBER}) ?(?:stars?|星|颗星|分|/ ?\d+|out of \d+.*)?|(★+)☆*")
_STARS = re.compile(rf"{_NUMBER} ?(stars?|星|颗星).*|★+☆*")
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "\\n", "#div/0!", "#value!", "#ref!"}


def is_number(text: str) -> bool:
    """Says whether `text` is a plain number."""
    return bool(re.fullmatch(_NUMBER, text.strip()))


def is_missing(text: str) -> bool:
    """Says whether `text` is what programs write for a missing number, such as `NA`."""
    return text.strip().casefold() in _MISSING


def is_stars(text: str) -> bool:
    """Says whether `text` is like `4 stars`, `4星` or `★★★★`."""
    return bool(_STARS.fullmatch(label_key(text)))


def label_key(label: Any) -> str:
    """Returns what all spellings of one class have in common.

    >>> label_key("Positive "), label_key("1.0"), label_key("+1"), label_key("1.10")
    ('positive', '1', '1', '1.10')
    """
    key = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    key = key.replace("\N{MINUS SIGN}", "-")
    key = key.rstrip(".。") or key
    if not is_number(key):
        return key
    number = Decimal(key.replace(",", "."))
    # 1.1 and 1.10 may be two sections of a list, so a fraction keeps its zeros.
    if "e" in key or number == number.to_integral_value():
        number = number.normalize()
    return f"{number + 0:f}"


def spellings(labels: Iterable[str]) -> dict[str, str | None]:
    """Maps each label to its class's commonest spelling, or to `None` if it is blank."""
    counts = Counter(labels)
    keys = {label: label_key(label) for label in counts}
    names: dict[str, str | None] = {"": None}
    for label in sorted(counts, key=lambda label: (counts[label], label), reverse=True):
        names.setdefault(keys[label], keys[label] if is_number(keys[label]) else label.strip())
    # Among numbers, "NA" is how R writes a gap. Among words, "none" may be a class.
    if all(map(is_number, names.keys() - _MISSING - {""})):
        names |= dict.fromkeys(_MISSING)
    return {label: names[key] for label, key in keys.items()}


class LabelMap:
    """Renames labels, as from star ratings to classes.

    Args:
        rules: A mapping from old labels to new; or the same written as `"1-2=bad,3=,4-5=good"`,
            where a blank sets the rows aside; or `"stars"`.
    """

    def __init__(self, rules: str | Mapping[Any, Any]) -> None:
        if isinstance(rules, str):
            written = unicodedata.normalize("NFKC", STARS if rules == "stars" else rules)
            pairs = [rule.split("=") for rule in written.split(",")]
            if any(len(pair) != 2 for pair in pairs):
                raise ValueError(
                    f"`label_map=` takes 'stars', or rules like {STARS!r}; not {rules!r}."
                )
            rules = {old: new.strip() for old, new in pairs}
        self._names = {label_key(old): None if new == "" else new for old, new in rules.items()}

    def __contains__(self, label: str) -> bool:
        try:
            self[label]
        except KeyError:
            return False
        return True

    def __getitem__(self, label: str) -> Any:
        key = label_key(label)
        if key in self._names:
            return self._names[key]
        if rating := _RATING.fullmatch(key):
            stars = float(label_key(rating[1])) if rating[1] else len(rating[2])
            for rule, name in self._names.items():
                span = re.fullmatch(rf"({_NUMBER})(?: ?- ?({_NUMBER}))?", rule)
                if span and float(span[1]) <= stars <= float(span[2] or span[1]):
                    return name
        raise KeyError(label)
