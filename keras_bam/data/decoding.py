"""From a file's bytes to its text, with no damaged byte turned into another character."""

import codecs
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from keras_bam.core.limits import MAX_ROW_LENGTH, MAX_WHOLE_FILE

# With every encoding allowed, chardet takes short Western files for rare code pages.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("gb18030", "big5hkscs", "cp949", "cp1251", "cp1252"),
)
_OLDER_NAMES = {
    "big5": "big5hkscs",
    "euc-kr": "cp949",
    "gb2312": "gb18030",
    "iso-8859-1": "cp1252",
    "utf-16be": "utf-16-be",
    "utf-16le": "utf-16-le",
    "windows-1251": "cp1251",
    "windows-1252": "cp1252",
}
_OLDER_SURE = 0.8
# chardet's confidence grows with the amount of text. One short review scores from 0.02,
# and bytes that fit no language score under 0.01.
_LEAST_CONFIDENCE = 0.01
_GOOD_CONFIDENCE = 0.2
_BLOCK = 2**16


class DamagedTextError(ValueError):
    """A file has bytes that are not text in its encoding."""


@dataclasses.dataclass(frozen=True)
class TextFile:
    """A file that is known to decode from end to end.

    Attributes:
        name: What to call it in a message.
        path: Where it is.
        encoding: Its encoding.
        newline: What ends its lines. U+0085 and its like are characters of a text.
        line_count: How many lines it has.
        notes: What the user should know of its encoding.
    """

    name: str
    path: Path
    encoding: str
    newline: str
    line_count: int
    notes: list[str]

    def lines(self) -> Iterator[str]:
        """Yields each line with its line end, and refuses one that is too long."""
        with self._open() as file:
            number = 1
            while block := file.read(_BLOCK):
                # Only the line that a block ends in can be long.
                rest = file.readline(MAX_ROW_LENGTH)
                *lines, last = (block + rest).split(self.newline)
                if len(rest) == MAX_ROW_LENGTH:
                    raise ValueError(
                        f"{self.name}, line {number + block.count(self.newline):,}: it is longer "
                        f"than the limit of {MAX_ROW_LENGTH:,} characters. Put each row on a line."
                    )
                number += len(lines)
                yield from [line + self.newline for line in lines]
                if last:
                    yield last

    def start(self) -> str:
        """Returns the first few thousand characters."""
        with self._open() as file:
            return file.read(_BLOCK)

    def whole(self) -> str:
        """Returns all of the text."""
        if self.path.stat().st_size > MAX_WHOLE_FILE:
            raise ValueError(
                f"{self.name} must be read whole, and is over the limit of "
                f"{MAX_WHOLE_FILE >> 30} GB for that. Save it as JSON Lines, CSV or Parquet."
            )
        with self._open() as file:
            return file.read()

    def _open(self) -> TextIO:
        file = self.path.open(encoding=self.encoding, newline=self.newline)
        if file.read(1) != "\ufeff":
            file.seek(0)
        return file


def check_text(name: str, path: Path, encoding: str | None = None) -> TextFile:
    """Finds a file's encoding, unless it is given, and checks every byte against it."""
    encoding, confidence = (encoding, 1.0) if encoding else detect_encoding(_sample(path))
    if confidence < _LEAST_CONFIDENCE:
        raise DamagedTextError(
            f"{name}: its encoding is not clear, or it has damaged bytes. Name the encoding "
            "with `encoding=`, such as utf-8, gb18030, big5 or cp1252. "
            "If a line is damaged, the error will then give its number."
        )
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(
            f"There is no encoding {encoding!r}. Try utf-8, gb18030 or big5."
        ) from None
    decoder, line_feeds, returns = codecs.getincrementaldecoder(encoding)(), 0, 0
    with path.open("rb") as file:
        try:
            while block := file.read(_BLOCK):
                text = decoder.decode(block)
                line_feeds += text.count("\n")
                returns += text.count("\r")
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line_feeds += error.object[: error.start].decode(encoding, "ignore").count("\n")
            raise DamagedTextError(
                f"{name}, line {line_feeds + 1:,}: it has bytes that are not {encoding} text. "
                "Correct or remove that line, or name the file's encoding with `encoding=`."
            ) from None
    notes = [] if encoding.startswith("utf-8") else [f"Read as {encoding}"]
    if confidence < _GOOD_CONFIDENCE:
        notes = [f"Read as {encoding}, which is not certain. If it is wrong, give `encoding=`"]
    # A file that was converted twice ends its lines in CR CR LF, and is still cut at LF.
    if returns > 2 * line_feeds:
        return TextFile(name, path, encoding, "\r", returns, notes)
    return TextFile(name, path, encoding, "\n", line_feeds, notes)


def detect_encoding(sample: bytes) -> tuple[str, float]:
    """Returns the likeliest encoding of `sample`, and chardet's confidence in it."""
    if not sample:
        return "utf-8", 1.0
    import chardet

    if tuple(map(int, chardet.__version__.split(".")[:2])) < (7, 8):
        return _if_sure(sample, chardet.detect(sample))
    found = chardet.detect(
        sample, include_encodings=_ENCODINGS, compat_names=False, no_match_encoding=None
    )
    return found["encoding"] or "utf-8", found["confidence"]


def _if_sure(sample: bytes, guess: Any) -> tuple[str, float]:
    """Checks the guess of an older chardet, which cannot be told the encodings to try.

    Colab has chardet 5.2, and its `requests` warns of any later one. Its doubtful guesses are
    often wrong, so they get no confidence.
    """
    if b"\0" not in sample and sample.decode("utf-8", "ignore").encode() == sample:
        return "utf-8", 1.0
    name = (guess["encoding"] or "").lower()
    name = _OLDER_NAMES.get(name, name)
    if name == "cp1252":  # It is never sure of this one, in which most letters are ASCII.
        is_western = 4 * sum(byte > 127 for byte in sample) < len(sample)
        return name, _LEAST_CONFIDENCE if is_western else 0
    is_sure = name in _ENCODINGS and guess["confidence"] >= _OLDER_SURE
    # The names in a zip are too short to be sure of, and most that are not UTF-8 are Chinese.
    return (name, guess["confidence"]) if is_sure else ("gb18030", 0)


def _sample(path: Path) -> bytes:
    """Returns the first lines that tell encodings apart, which plain ASCII does not."""
    sample = b""
    with path.open("rb") as file:
        while len(sample) < _BLOCK and (block := file.read(_BLOCK) + file.readline(_BLOCK)):
            if b"\0" in block and not sample:  # UTF-16 cannot be cut into lines as bytes.
                return block
            if not block.isascii():
                sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
    return sample
