"""The words in code, options and commands. Any of them may name what native code then opens."""

import ast
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from carryover.errors import InputError
from carryover.inputs.fingerprints import read_module

_WORD = re.compile(r"[^\s\"'`=:;,|&<>(){}\[\]$?]+")
_SCRIPTS = (".py", ".sh", ".bash", ".r", ".jl", ".pl", ".m", ".js")
_LONGEST_PATH = 4096


def words(text: str) -> set[str]:
    return {text, *_WORD.findall(text)} - {""}


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str | os.PathLike) or (
        isinstance(value, bytes) and len(value) < _LONGEST_PATH
    ):
        yield os.fsdecode(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(item)


def code_texts(source: bytes) -> set[str]:
    """The strings in Python code, without docstrings and the texts of errors."""
    found, waiting = set[str](), list[ast.AST]([ast.parse(source)])
    for node in waiting:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not (is_docstring or isinstance(node, ast.Raise)):
            found.add(_pattern(node))
            waiting += ast.iter_child_nodes(node)
    return found


def _pattern(node: ast.AST) -> str:
    """Returns a string expression as a glob, with `*` for each part that is computed."""
    match node:
        case ast.Constant(value=str() | bytes() as text):
            return text if isinstance(text, str) else os.fsdecode(text)
        case ast.JoinedStr(values=parts):
            return "".join(map(_pattern, parts))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _pattern(left) + _pattern(right)
    return "*"


def script_texts(path: Path) -> list[str]:
    """Returns a script's strings and imports, or [] for any other file."""
    with suppress(OSError, SyntaxError, InputError), path.open("rb") as file:
        if path.suffix == ".py":
            return [*code_texts(source := file.read()), *read_module(source, str(path)).imports]
        if (start := file.read(2)) == b"#!" or path.suffix.lower() in _SCRIPTS:
            return [os.fsdecode(start + file.read())]
    return []
