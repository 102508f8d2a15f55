"""Turns a path, an archive or standard input into plain files that can be read twice."""

import bz2
import contextlib
import dataclasses
import gzip
import itertools
import lzma
import os
import re
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from keras_bam.core.limits import MAX_FILES, max_unpacked
from keras_bam.data.decoding import detect_encoding

_COMPRESSIONS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = ({"xl/workbook.xml"}, {"xl/workbook.bin"}, {"mimetype", "content.xml"})
_UTF8_NAME_FLAG = 0x800
# zipfile raises RuntimeError for a password, and for a method that it lacks.
_DAMAGE = (
    *(zipfile.BadZipFile, gzip.BadGzipFile, tarfile.TarError),
    *(zlib.error, lzma.LZMAError, EOFError, RuntimeError),
)
_CLUTTER = re.compile(r"(?i)\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini|(readme|licen[cs]e).*")


@dataclasses.dataclass(frozen=True)
class File:
    """One plain file.

    Attributes:
        name: What to call it in a message.
        index: Its path within its folder or archive.
        path: Where its bytes are.
    """

    name: str
    index: PurePosixPath
    path: Path

    def starts_with(self, magic: bytes) -> bool:
        """Says whether these are its first bytes."""
        with self.path.open("rb") as file:
            return file.read(len(magic)) == magic


def name_of(path: str | os.PathLike[str]) -> str:
    """Returns what to call `path` in a message."""
    return "standard input" if path == "-" else os.fspath(path)


@contextlib.contextmanager
def plain_files(path: str | os.PathLike[str]) -> Iterator[list[File]]:
    """Yields the data files at `path`, which is `"-"` for standard input, in order of name."""
    name = name_of(path)
    with contextlib.ExitStack() as stack:
        scratch = _Scratch(name, stack)
        if path == "-":
            files = scratch.unpack(File(name, PurePosixPath(), scratch.copy(sys.stdin.buffer)))
        elif os.path.isdir(path):
            files = list(itertools.islice(_walk(Path(path)), MAX_FILES + 1))
            _check_count(name, len(files))
            files = scratch.unpack(files[0]) if len(files) == 1 else files
        else:
            with open(path, "rb") as stream:
                plain = Path(path) if stream.seekable() else scratch.copy(stream)
            files = scratch.unpack(File(name, PurePosixPath(Path(path).name), plain))
        if not files:
            raise ValueError(f"{name} holds no data file.")
        yield sorted(files, key=lambda file: _in_counting_order(str(file.index)))


def is_workbook(file: File) -> bool:
    """Says whether `file` is an .xls, or one of the zip files .xlsx, .xlsb and .ods."""
    if file.starts_with(_OLD_OFFICE):
        return True
    if not (file.starts_with(_ZIP) and zipfile.is_zipfile(file.path)):
        return False
    with zipfile.ZipFile(file.path) as archive:
        return any(parts <= set(archive.namelist()) for parts in _WORKBOOK_PARTS)


class _Scratch:
    """A private folder, made when first needed. Files in it get numbers for names."""

    def __init__(self, name: str, stack: contextlib.ExitStack) -> None:
        self._name = name
        self._stack = stack
        self._folder: Path | None = None
        self._numbers = itertools.count()
        self._limit = sys.maxsize
        self._unpacked = 0

    def copy(self, stream: IO[bytes]) -> Path:
        if not self._folder:
            self._folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        path = self._folder / str(next(self._numbers))
        with path.open("wb") as file:
            while block := stream.read(2**20):
                self._unpacked += len(block)
                self._check_size(self._unpacked)
                file.write(block)
        return path

    def unpack(self, file: File) -> list[File]:
        self._limit = max_unpacked(file.path.stat().st_size)
        try:
            for magic, decompress in _COMPRESSIONS.items():
                if file.starts_with(magic):
                    with decompress(file.path) as stream:
                        file = File(file.name, PurePosixPath(file.index.stem), self.copy(stream))
            self._unpacked = 0
            if file.starts_with(_ZIP):
                return self._unzip(file)
            return self._untar(file) if _is_tar(file) else [file]
        except _DAMAGE as error:
            raise ValueError(f"{file.name} cannot be unpacked ({error}).") from error

    def _unzip(self, file: File) -> list[File]:
        with zipfile.ZipFile(file.path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
        _check_count(file.name, len(members))
        check_unpacked_size(file)
        if is_workbook(file):
            return [file]
        # Windows writes names such as 好评 in its own encoding, and does not say which.
        unmarked = [m.filename for m in members if not m.flag_bits & _UTF8_NAME_FLAG]
        encoding, _ = detect_encoding("\n".join(unmarked).encode("cp437"))
        with zipfile.ZipFile(file.path, metadata_encoding=encoding) as archive:
            return [
                self._member(member.filename, archive.open(member))
                for member in archive.infolist()
                if not member.is_dir() and _is_data(member.filename)
            ]

    def _untar(self, file: File) -> list[File]:
        files = []
        with tarfile.open(file.path, "r:") as archive:
            for count, member in enumerate(archive, 1):
                _check_count(file.name, count)
                stream = archive.extractfile(member) if member.isfile() else None
                if stream and _is_data(member.name):
                    files.append(self._member(member.name, stream))
        return files

    def _member(self, index: str, stream: IO[bytes]) -> File:
        with stream:
            return File(f"{self._name}/{index}", PurePosixPath(index), self.copy(stream))

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise _too_large(self._name, self._limit)


def check_unpacked_size(file: File) -> None:
    """Refuses a zip file, such as a workbook, whose members are too large together."""
    limit = max_unpacked(file.path.stat().st_size)
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise _too_large(file.name, limit)


def _too_large(name: str, limit: int) -> ValueError:
    return ValueError(
        f"{name} unpacks to over {limit >> 20:,} MB, the limit for a file of its size. "
        "If you trust it, unpack it yourself."
    )


def _walk(folder: Path) -> Iterator[File]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = filter(_is_data, folders)
        for path in (Path(parent, name) for name in filter(_is_data, names)):
            if path.is_file():
                yield File(str(path), PurePosixPath(path.relative_to(folder)), path)


def _is_tar(file: File) -> bool:
    with file.path.open("rb") as stream:
        return stream.read(264)[257:] in (b"ustar\x000", b"ustar  ")


def _is_data(index: str) -> bool:
    return not any(map(_CLUTTER.fullmatch, PurePosixPath(index).parts))


def _in_counting_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _check_count(name: str, files: int) -> None:
    if files > MAX_FILES:
        raise ValueError(f"{name} holds more than the limit of {MAX_FILES:,} files.")
