"""A folder of numbered versions, as TF Serving watches it."""

import errno
from pathlib import Path


def versions(folder: Path) -> dict[int, Path]:
    """Returns the versions in `folder`, by number."""
    return {int(path.name): path for path in folder.iterdir() if path.name.isdecimal()}


def newest_first(folder: Path) -> list[Path]:
    """Returns the folders of the versions, from the highest number down. There is at least one."""
    found = versions(folder)
    if not found:
        raise ValueError(
            f"{folder} has no numbered version, such as {folder / '1'}. "
            "Name the folder that was given to `keras-bam export`."
        )
    return [found[number] for number in sorted(found, reverse=True)]


def publish(draft: Path) -> Path:
    """Makes `draft` the next version in its folder, in one step."""
    while True:
        target = draft.parent / str(max(versions(draft.parent), default=0) + 1)
        try:
            return draft.rename(target)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):  # The number was just taken.
                raise
