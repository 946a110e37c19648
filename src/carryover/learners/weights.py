"""An agent's weights as a method sees them."""

from collections.abc import Iterator, Mapping

from carryover.arrays import Array


class Weights(Mapping[str, Array]):
    """Arrays by name. They are the networks' own memory, so an edit takes effect at once.

    `weights[name] = values` copies the values into that memory too.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = arrays

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def __setitem__(self, name: str, values: Array | float) -> None:
        self._arrays[name][...] = values

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"Weights({ {name: array.shape for name, array in self.items()} })"

    def copy(self) -> dict[str, Array]:
        """Returns copies of the arrays, which training does not change."""
        return {name: array.copy() for name, array in self.items()}
