"""What the results of a study's earlier stages have decided about its later runs."""

from carryover.inputs.values import Spec


class Decisions(Spec):
    """With the study, these fix its list of runs. The defaults are those of the first stage."""

    stage: int = 1
    is_final: bool = False
    """Whether this is known to be the last stage."""
    winners: dict[str, dict[str, str]] = {}
    """By task and tuned method, the label of its best candidate."""
    seeds: dict[str, dict[str, int]] = {}
    """By task and method, the number of seeds, where that is more than the first stage has."""
