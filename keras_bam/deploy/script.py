"""Puts an export's scripts together from this package's own modules."""

import ast
import importlib
import inspect
from types import ModuleType

_TEMPLATE_TOKENIZER = "keras_bam.text.longest_match"


def stand_alone_script(script: ModuleType, tokenizer: str) -> str:
    """Returns `script` as one file, with the tokenizer that has this name in `text`."""
    imports: set[str] = set()
    bodies: dict[str, str] = {}

    def add(module: ModuleType) -> None:
        source = inspect.getsource(module)
        statements = [
            n for n in ast.parse(source).body if isinstance(n, ast.Import | ast.ImportFrom)
        ]
        for statement in statements:
            name = getattr(statement, "module", "")
            if name == _TEMPLATE_TOKENIZER:
                name = f"keras_bam.text.{tokenizer}"
            if name.startswith("keras_bam"):
                add(importlib.import_module(name))
            else:
                imports.add(ast.unparse(statement))
        about = "" if module is script else _as_comment(inspect.getdoc(module) or "")
        code = "\n".join(source.split("\n")[statements[-1].end_lineno :])
        bodies[module.__name__] = about + code.strip()

    add(script)
    ordered = sorted(imports, key=lambda line: (line.startswith("from"), line))
    header = f'"""{script.__doc__}"""\n\n' + "\n".join(ordered)
    return "\n\n\n".join([header, *bodies.values()]) + "\n"


def _as_comment(text: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in text.split("\n")) + "\n"
