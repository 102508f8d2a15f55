"""Keeps a server on the newest version in a folder that can be loaded."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from keras_bam.deploy import versions

_POLL_SECONDS = 1.0

type _Listing = set[tuple[Path, int, int]]


class Watcher:
    """Loads the newest version that works, and a better one at each `poll`.

    Args:
        folder: The folder of versions.
        load: Starts to serve a version. If it raises a `ValueError`, the server is unchanged.

    Raises:
        ValueError: If no version can be loaded.
    """

    def __init__(self, folder: Path, load: Callable[[Path], None]) -> None:
        self._folder = folder
        self._load = load
        self._seen: dict[Path, _Listing] = {}
        self._failed: dict[Path, _Listing] = {}
        errors = []
        for path in versions.newest_first(folder):
            error = self._try(path, _listing(path))
            if error is None:
                break
            errors.append(error)
        else:
            raise errors[0]
        for error in errors:
            print(f"{error} Using version {path.name}.", file=sys.stderr)

    def poll(self) -> None:
        """Moves to the newest version that loads: an older one, if the current one is deleted.

        A version is tried when its files have not changed since the last poll. One that fails is
        tried again after its files change, because it may have been half copied.
        """
        for path in versions.newest_first(self._folder):
            if path == self._current:
                return
            before, self._seen[path] = self._seen.get(path), _listing(path)
            if self._seen[path] != before or self._failed.get(path) == before:
                continue
            error = self._try(path, self._seen[path])
            if error is None:
                print(f"Serving version {path.name}", file=sys.stderr)
                return
            print(f"{error} Still serving version {self._current.name}.", file=sys.stderr)

    def _try(self, path: Path, listing: _Listing) -> ValueError | None:
        try:
            self._load(path)
        except ValueError as error:
            self._failed[path] = listing
            return error
        self._current = path
        self._seen.clear()
        return None


@contextlib.contextmanager
def watching(folder: Path, load: Callable[[Path], None]) -> Iterator[None]:
    """Loads a version now, and polls for others in a thread while the block runs."""
    watcher, stop = Watcher(folder, load), threading.Event()

    def watch() -> None:
        while not stop.wait(_POLL_SECONDS):
            with contextlib.suppress(OSError, ValueError):  # The folder is gone, or empty.
                watcher.poll()

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _listing(version: Path) -> _Listing:
    """Returns the size and the time of the last change of each file."""
    listing = set()
    with contextlib.suppress(OSError):  # A copy may rename a file while it is being listed.
        for path in version.rglob("*"):
            status = path.stat()
            listing.add((path, status.st_size, status.st_ctime_ns))
    return listing
