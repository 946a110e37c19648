"""Fingerprints of code. Comments, docstrings, layout and the texts of errors do not count."""

import ast
import json
import marshal
import os
import py_compile
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import cache_from_source
from pathlib import Path
from typing import NamedTuple

from carryover.errors import InputError
from carryover.hashing import digest

PACKAGE = Path(__file__).parents[1]
_OWN_SOURCE = Path(__file__).read_bytes()


class Module(NamedTuple):
    fingerprint: str
    imports: list[str]


def distrust_bytecode() -> None:
    """Have Python check carryover's .pyc files against the source's content, not its date.

    Otherwise an edit within one second could run the old code under the new code's key.
    """
    for source in PACKAGE.rglob("*.py"):
        with suppress(OSError), Path(cache_from_source(str(source))).open("rb") as compiled:
            if not any(compiled.read(8)[4:]):
                mode = py_compile.PycInvalidationMode.CHECKED_HASH
                py_compile.compile(str(source), invalidation_mode=mode, quiet=2)
                # Python overlooks a write that a full disk cut short, and then fails to import.
                try:
                    marshal.loads(Path(compiled.name).read_bytes()[16:])
                except (EOFError, ValueError):
                    Path(compiled.name).unlink()


def project_code(*modules: str) -> dict[str, str]:
    """Fingerprint `modules` and all that they import from this package, by module name."""
    found = _closure(modules, (str(PACKAGE.parent),), only="carryover")
    return {name: fingerprint for name, (_, fingerprint) in found.items()}


def user_code(module: str, folders: Sequence[str]) -> str:
    """Fingerprint a user's module and what it imports from beside it. Nothing is executed."""
    found = _user_closure(module, folders)
    return digest(repr([(name, fingerprint) for name, (_, fingerprint) in found.items()]).encode())


def user_code_files(module: str, folders: Sequence[str]) -> list[Path]:
    """The files that `user_code` fingerprints."""
    return [path for path, _ in _user_closure(module, folders).values()]


def _user_closure(module: str, folders: Sequence[str]) -> dict[str, tuple[Path, str]]:
    top = module.partition(".")[0]
    home = next((place for place in [*folders, *sys.path] if _locate(module, (place,))), None)
    if home is None:
        raise InputError(
            f"cannot import {module!r}: there is no {module.replace('.', '/')}.py beside the "
            "study file, in the current folder or on Python's path"
        )
    return _closure([module], (*folders, home), only=None if home in folders else top)


def _closure(
    modules: Sequence[str], folders: tuple[str, ...], only: str | None
) -> dict[str, tuple[Path, str]]:
    """Follow imports inside the package `only`, or inside any but carryover.

    Returns each module's file and fingerprint, sorted by the module's name.
    """
    found = {}
    waiting, seen = list(modules), {"carryover"}
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in seen or (top != only if only else top == "carryover"):
            continue
        seen.add(name)
        if path := _locate(name, folders):
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            fingerprint, imports = read_module(path.read_bytes(), str(path), package)
            found[name] = path, fingerprint
            waiting += imports
        waiting.append(name.rpartition(".")[0] or name)
    return dict(sorted(found.items()))


def _locate(module: str, folders: tuple[str, ...]) -> Path | None:
    *parents, leaf = module.split(".")
    spec = PathFinder.find_spec(leaf, [str(Path(folder, *parents)) for folder in folders])
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


@cache
def read_module(source: bytes, file: str, package: str = "") -> Module:
    """Returns a module's fingerprint and imports. carryover's own are cached beside the .pyc."""
    if not file.startswith(f"{PACKAGE}{os.sep}"):
        return _parse(source, file, package)
    note = Path(cache_from_source(file)).with_suffix(".imports" if package else ".fingerprint")
    version = digest(_OWN_SOURCE + source)
    with suppress(OSError, ValueError):
        known, *module = json.loads(note.read_bytes())
        if known == version:
            return Module(*module)
    found = _parse(source, file, package)
    with suppress(OSError):
        note.write_text(json.dumps([version, *found]))
    return found


def _parse(source: bytes, file: str, package: str) -> Module:
    try:
        tree = ast.parse(source, file)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"cannot import {file}: {error}") from None
    words: list[str] = []
    imports: list[ast.Import | ast.ImportFrom] = []
    _spell(tree, words, imports)
    names = [name for node in imports for name in _imported(node, package)]
    return Module(digest("\0".join(words).encode()), names)


def _spell(node: object, words: list[str], imports: list[ast.Import | ast.ImportFrom]) -> None:
    """Appends the syntax tree of `node` to `words`, and its imports to `imports`.

    Unlike `ast.dump`, it leaves out empty fields, which differ between versions of Python.
    """
    if isinstance(node, ast.AST):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.append(node)
        elif isinstance(node, ast.Assert):
            node.msg = None
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = [each for each in node.exc.args if not _is_text(each)]
        elif isinstance(node, ast.FunctionDef):
            _blank_messages(node)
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


def _is_text(node: ast.AST) -> bool:
    """Whether `node` is a string, or an expression that builds one from strings."""
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr():
            return True
        case ast.BinOp(left=one, right=other) | ast.IfExp(body=one, orelse=other):
            return _is_text(one) or _is_text(other)
        case ast.Call(func=ast.Attribute(value=owner)):
            return _is_text(owner)
        # `unknown` words the message for a wrong name.
        case ast.Call(func=ast.Name(id="unknown" | "str"), args=parts) | ast.Tuple(elts=parts):
            return any(map(_is_text, parts))
    return False


def _blank_messages(function: ast.FunctionDef) -> None:
    """Blanks text variables that are used only in `raise`, so that fingerprints ignore them."""
    nodes = list(ast.walk(function))
    raised = {part for node in nodes if isinstance(node, ast.Raise) for part in ast.walk(node)}
    names = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    messages = {n.id for n in names if n in raised} - {n.id for n in names if n not in raised}
    messages -= {
        name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names
    }
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) if name in messages and _is_text(
                node.value
            ):
                node.value = ast.Constant("")


def _is_inert(node: object, parent: ast.AST) -> bool:
    """Whether `node` is a docstring, or an empty string that Python put into an f-string."""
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
