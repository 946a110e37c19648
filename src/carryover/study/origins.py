"""Where each entry of a study was written, so that an error can name its file and line."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from carryover.errors import InputError
from carryover.study.document import Section, error_context


@dataclass
class Origins:
    """For errors that are found after loading. Claims and figures are in the part named ''."""

    path: Path
    is_part_of_another: bool = False
    written: dict[tuple[str, str, str], tuple[Section, int]] = field(default_factory=dict)

    @contextmanager
    def error_context(self, part: str, group: str, label: str) -> Iterator[None]:
        entry, line = self.written[part, group, label]
        place = filter(None, (part, group, label))
        with in_file(self.path), error_context(entry, *place, line=line):
            yield


@contextmanager
def in_file(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
