"""An agent's weights as a method sees them."""

from collections.abc import Iterator, Mapping

from carryover.arrays import Array


class Weights(Mapping[str, Array]):
    """The networks' weights, as a mapping from names to NumPy arrays.

    The arrays are the networks' own memory, so an edit takes effect at once. You can write
    `weights[name] *= 0.5`, or assign a whole array with `weights[name] = values`.

    A weight matrix is (outputs, inputs), as in torch. Layers are numbered from 0. The names are:

    - `actor.0.weight`, `actor.0.bias`, ...: The actor's layers, as in `policy.safetensors`.
    - `critic.0.weight`, ...: PPO's critic.
    - `log_std`: The log standard deviation of PPO's exploration noise.
    - `critic1.0.weight`, `critic2.0.weight`, ...: The two critics of SAC and TD3. With batch
      normalisation, their layers also have `norm_gain` and `norm_offset`.
    - `noise.weight`, `noise.bias`: The head of SAC's actor that outputs the log standard deviation.

    The observation normaliser is not among the weights.

    TD3 also has *target networks*, which are unrelated to the target robot. An edit in the hook
    `start` changes these networks at once. A later edit reaches them slowly, through Polyak
    averaging at the rate `tau`.

    By default, our SAC has no target networks. It has them only if you change `critic_norm`.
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
        """Returns a dict with copies of the arrays. Training does not change the copies."""
        return {name: array.copy() for name, array in self.items()}
