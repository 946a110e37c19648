"""Fingerprints of code, blind to comments, docstrings, layout and the version of Python."""

import ast
import hashlib
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from carryover.errors import InputError

PACKAGE = Path(__file__).parents[1]
# These reach a run only through its resolved settings.
_UNKEYED = ("study", "runs", "cli", "pipeline", "errors")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def project_code(*modules: str) -> dict[str, str]:
    """Fingerprint `modules` and all that they import from this package, by module name."""
    found = _closure(modules, (str(PACKAGE.parent),), skip=_UNKEYED)
    return {name: mark for name, mark in found.items() if name.startswith("carryover.")}


def user_code(module: str, folders: Sequence[str]) -> str:
    """Fingerprint a user's module and what it imports from beside it. Nothing is executed."""
    top = module.partition(".")[0]
    home = next((place for place in [*folders, *sys.path] if _locate(module, (place,))), None)
    if home is None:
        raise InputError(
            f"cannot import {module!r}: there is no {module.replace('.', '/')}.py beside the "
            "study file, in the current folder or on Python's path"
        )
    found = _closure([module], (*folders, home), only=None if home in folders else top)
    return digest(repr(sorted(found.items())).encode())


def _closure(
    modules: Sequence[str],
    folders: tuple[str, ...],
    skip: Sequence[str] = (),
    only: str | None = None,
) -> dict[str, str]:
    """With `skip`, follow this package's modules but those; without it, all but this package."""
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        top, _, rest = name.partition(".")
        if name in found or (top == "carryover") != bool(skip) or only not in (None, top):
            continue
        if skip and (not rest or rest.partition(".")[0] in skip):
            continue
        if path := _locate(name, folders):
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            found[name], imports = _read(path.read_bytes(), str(path), package)
            waiting += imports
        if rest and not skip:
            waiting.append(name.rpartition(".")[0])
    return dict(sorted(found.items()))


def _locate(module: str, folders: tuple[str, ...]) -> Path | None:
    *parents, leaf = module.split(".")
    spec = PathFinder.find_spec(leaf, [str(Path(folder, *parents)) for folder in folders])
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


@cache
def _read(source: bytes, file: str, package: str) -> tuple[str, list[str]]:
    try:
        tree = ast.parse(source, file)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"cannot import {file}: {error}") from None
    words: list[str] = []
    imports: list[ast.Import | ast.ImportFrom] = []
    _spell(tree, words, imports)
    names = [name for node in imports for name in _imported(node, package)]
    return digest("\0".join(words).encode()), names


def _spell(node: object, words: list[str], imports: list[ast.Import | ast.ImportFrom]) -> None:
    """`ast.dump` differs between versions of Python, which add empty fields: leave those out."""
    if isinstance(node, ast.AST):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.append(node)
        words.append(type(node).__name__)
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                value = [item for item in value if not _is_inert(item, node)] or None
            if value is not None:
                words.append(field)
                _spell(value, words, imports)
        words.append(")")
    elif isinstance(node, list):
        for item in node:
            _spell(item, words, imports)
    else:
        words.append(ascii(node))


def _is_inert(node: object, parent: ast.AST) -> bool:
    """A docstring, or the empty text that some versions of Python put into f-strings."""
    if isinstance(parent, ast.JoinedStr):
        return isinstance(node, ast.Constant) and node.value == ""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imported(node: ast.Import | ast.ImportFrom, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
        return
    parents = package.split(".") if package and node.level else []
    parts = parents[: len(parents) - node.level + 1] + ([node.module] if node.module else [])
    if parts:
        yield ".".join(parts)
    yield from (".".join([*parts, alias.name]) for alias in node.names)
