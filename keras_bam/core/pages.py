"""HTML from templates. Every value is escaped, so a review stays text."""

import functools
import os
from typing import TYPE_CHECKING, Any

from keras_bam.core.atomic import replacing

if TYPE_CHECKING:
    import jinja2


def render(template: str, **values: Any) -> str:
    """Fills in one of the package's templates."""
    return _templates().get_template(template).render(**values)


def source(template: str) -> str:
    """Returns a file from among the templates, as it is."""
    loader = _templates().loader
    assert loader
    return loader.get_source(_templates(), template)[0]


def save(path: str | os.PathLike[str], page: str) -> None:
    """Writes a page, whole or not at all."""
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


@functools.cache
def _templates() -> "jinja2.Environment":
    import jinja2

    loader = jinja2.PackageLoader("keras_bam.core")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"percent": "{:.0%}".format, "number": "{:,.0f}".format}
    return environment
