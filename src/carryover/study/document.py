"""A study file as plain data that remembers its lines, so that every error can name one."""

import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from carryover.errors import InputError
from carryover.inputs.values import MAX_LABEL, is_label
from carryover.shifts.ranges import is_range

MAX_BYTES = 64_000
MAX_DEPTH = 12
MAX_VALUES = 50_000
MAX_CHARACTERS = 1_000_000


class Section(dict[str, Any]):
    """A mapping, with the line of each key. Keys are text as written, so `007` stays `007`."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str, int] = {}

    def only(self, keys: Iterable[str]) -> "Section":
        part = Section()
        part.lines = dict(self.lines)
        part.update((key, self[key]) for key in keys if key in self)
        return part

    def without(self, *keys: str) -> "Section":
        return self.only(key for key in self if key not in keys)


def merged(base: Any, over: Any) -> Any:
    """Returns `base` overridden by `over`, at every depth. A sweep or a range is one value."""
    sides = base, over
    if not all(isinstance(s, dict) and "sweep" not in s and not is_range(s) for s in sides):
        return over
    both = Section()
    both.lines = getattr(base, "lines", {}) | getattr(over, "lines", {})
    both.update(base | {key: merged(base.get(key), value) for key, value in over.items()})
    return both


class LocatedError(InputError):
    """An error that already names its line."""


@contextmanager
def error_context(data: Any, *place: str, line: int | None) -> Iterator[None]:
    """Adds the offending key's name and line to errors about `data`.

    `place` is the path of keys that leads to `data`, and `line` is where it starts.
    """
    try:
        yield
    except LocatedError:
        raise
    except ValidationError as error:
        raise _located(*_explain(error), data, place, line) from None
    except InputError as error:
        raise _located(str(error), error.setting, data, place, line) from None


@contextmanager
def errors_under(*keys: str) -> Iterator[None]:
    """Marks errors as being about the settings that lie under `keys`."""
    try:
        yield
    except ValidationError as error:
        message, path = _explain(error)
        raise InputError(message, (*keys, *path)) from None
    except InputError as error:
        raise InputError(str(error), (*keys, *error.setting)) from None


def _located(
    message: str, path: Iterable[str], data: Any, place: tuple[str, ...], line: int | None
) -> LocatedError:
    for key in path:
        if isinstance(data, dict) and key in data:
            line, data, place = getattr(data, "lines", {}).get(key, line), data[key], (*place, key)
    return LocatedError(
        ": ".join(filter(None, [f"line {line}" if line else "", ".".join(place), message]))
    )


def _explain(error: ValidationError) -> tuple[str, list[str]]:
    first = error.errors()[0]
    path, cause = list(map(str, first["loc"])), first.get("ctx", {}).get("error")
    wants_one = first["type"] in ("value_error", "float_type", "bool_type", "literal_error")
    is_list = wants_one and isinstance(first["input"], list)
    hint = ". To try several values of a setting, write {sweep: [a, b]}" if is_list else ""
    if isinstance(cause, ValueError):
        return f"{cause}{hint}", [*path, *getattr(cause, "setting", ())]
    if first["type"] == "missing":
        return f"the key {path[-1]!r} is missing", path
    if first["input"] is None:
        return "the value is missing. Give one, or remove the key", path
    wanted = {"model_type": "keys and values", "tuple_type": "a list, such as [64, 64]"}
    message = first["msg"].replace("Input should", "must")
    if first["type"] in wanted:
        message = f"must be {wanted[first['type']]}"
    return f"{message}, not {first['input']!r:.60}{hint}", path


def read_document(path: Path, what: str = "a study") -> Section:
    is_study = what == "a study"
    needs = "a `transfer` or a `meta` part" if is_study else "a key such as `columns`"
    if path.is_dir():
        raise InputError(f"this is a folder. Name the YAML file of {what}")
    if not path.is_file():
        hint = "`carryover init` writes a study to start from" if is_study else "Check its path"
        raise InputError(f"there is no such file. {hint}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_BYTES} bytes. Use sweeps")
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH + 2
    try:
        root = yaml.compose(path.read_bytes())
        document = _Reader(yaml).value(root, 0) if root else None
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise LocatedError(f"line {mark.line + 1}: {_yaml_problem(error)}") from None
    except YAMLError as error:
        raise InputError(f"{str(error).splitlines()[0]}. Save the file as UTF-8 text") from None
    if not document:
        raise InputError(f"the file is empty. It needs {needs}")
    if not isinstance(document, Section):
        raise InputError(f"write {what} as keys and values, with {needs}")
    return document


def _yaml_problem(error: MarkedYAMLError) -> str:
    problem = f"{error.context or ''}: {error.problem or ''}".strip(": ")
    if "depth" in problem:
        return f"nesting is deeper than the limit of {MAX_DEPTH} levels"
    if "'\\t'" in problem:
        return "this line has a tab. YAML is indented with spaces"
    hint = "Check the indentation, and that a plain space follows each colon"
    if "alias" in problem:
        hint = 'Put a glob in quotes, as in "*"'
    return f"this is not valid YAML ({problem}). {hint}"


class _Reader:
    def __init__(self, yaml: YAML) -> None:
        self._constructor, self._count, self._characters = yaml.constructor, 0, 0

    def value(self, node: Node, depth: int) -> Any:
        self._count += 1
        if depth > MAX_DEPTH:
            raise _at(node, f"nesting is deeper than the limit of {MAX_DEPTH} levels")
        if self._count > MAX_VALUES:
            raise _at(node, f"aliases expand past the limit of {MAX_VALUES} values")
        if isinstance(node, ScalarNode):
            self._characters += len(node.value)
        elif isinstance(node, MappingNode):
            self._characters += sum(len(key.value) for key, _ in node.value)
        if self._characters > MAX_CHARACTERS:
            raise _at(
                node,
                f"aliases expand past the limit of {MAX_CHARACTERS} characters. Put large values "
                "in a file that your method reads",
            )
        tag = str(node.tag).removeprefix("tag:yaml.org,2002:")
        if tag not in ("map", "seq", "str", "timestamp", "value", "null", "bool", "int", "float"):
            raise _at(node, f"the tag {tag!r} means nothing in a study. Remove it")
        if isinstance(node, MappingNode):
            return self._section(node, depth)
        if isinstance(node, SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        if tag in ("str", "timestamp", "value"):
            return node.value
        try:
            return self._constructor.construct_object(node)
        except (ValueError, KeyError, IndexError):
            raise _at(node, f"{node.value!r:.60} is not a valid {tag}") from None

    def _section(self, node: MappingNode, depth: int) -> Section:
        section = Section()
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise _at(key, "a key must be a name, not a list or a mapping")
            if key.value in section:
                first = section.lines[key.value]
                raise _at(key, f"duplicate key {key.value!r}, first on line {first}. Keep one")
            section[key.value] = self.value(value, depth + 1)
            section.lines[key.value] = key.start_mark.line + 1
        inherited = section.pop("<<", [])
        for base in inherited if isinstance(inherited, list) else [inherited]:
            if not isinstance(base, Section):
                raise _at(node, "`<<` merges mappings only")
            section.lines = base.lines | section.lines
            section.update(base | section)
        return section


def _at(node: Node, message: str) -> LocatedError:
    return LocatedError(f"line {node.start_mark.line + 1}: {message}")


@dataclass
class Origins:
    """Where each entry was written, for errors that are found after loading.

    `written` is keyed by part, group and label. Claims and figures have the part ''.
    """

    path: Path
    is_part_of_another: bool = False
    written: dict[tuple[str, str, str], tuple[Section, int]] = field(default_factory=dict)

    def entry_context(self, part: str, group: str, label: str) -> AbstractContextManager[None]:
        """Adds the entry's line to errors."""
        entry, line = self.written[part, group, label]
        return error_context(entry, *filter(None, (part, group, label)), line=line)

    @contextmanager
    def error_context(self, part: str, group: str, label: str) -> Iterator[None]:
        """Adds the study's file and the entry's line to errors."""
        with in_file(self.path), self.entry_context(part, group, label):
            yield


@contextmanager
def in_file(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def check_entry(label: str, body: Any) -> None:
    if not is_label(label):
        raise InputError(
            f"the label {label!r} cannot name a folder or a table cell. Use up to "
            f"{MAX_LABEL} letters, digits and - _ . +, starting with a letter or digit",
            (label,),
        )
    if not isinstance(body, Section | None):
        raise InputError(f"must be keys and values, or nothing, not {body!r:.60}", (label,))


def labelled(written: Any, line: int) -> Section:
    """Returns entries by label. They may be written as a mapping, or as a list of labels."""
    if isinstance(written, Section):
        return written.only(written)
    if not isinstance(written, list):
        raise InputError(f"must be a list in brackets or one label to a line, not {written!r:.60}")
    found = Section()
    for item in written:
        if not isinstance(item, str | Section):
            raise InputError(f"{item!r:.60} is not a name")
        for label, body in ({item: None} if isinstance(item, str) else item).items():
            if label in found:
                raise InputError(f"duplicate entry {label!r}. Keep one")
            found[label], found.lines[label] = body, getattr(item, "lines", {}).get(label, line)
    return found


def natural_order(label: str) -> tuple[list[str | float], str]:
    """Sort `x=2` before `x=10`."""
    pieces = re.split(r"(?<=[=x])(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)", label)
    return [float(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], label
