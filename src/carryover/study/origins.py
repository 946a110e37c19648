"""Where each entry of a study was written, so that an error can name its file and line."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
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

    def entry_context(self, part: str, group: str, label: str) -> AbstractContextManager[None]:
        """Gives errors their line."""
        entry, line = self.written[part, group, label]
        return error_context(entry, *filter(None, (part, group, label)), line=line)

    @contextmanager
    def error_context(self, part: str, group: str, label: str) -> Iterator[None]:
        """Gives errors their file and line."""
        with in_file(self.path), self.entry_context(part, group, label):
            yield


@contextmanager
def in_file(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
