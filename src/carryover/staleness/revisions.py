"""How carryover's own code counts in a run's key.

The code is divided into parts. The ledger holds each part's fingerprint and its revision, which
`make revisions` raises when a change alters a result. A key takes the revision while the code
matches the ledger, and the fingerprint otherwise. So an edit retrains at once, and a release that
only tidies code retrains nothing.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from carryover.hashing import json_digest
from carryover.inputs.files import PolicyFile
from carryover.inputs.fingerprints import PACKAGE, Module, read_module
from carryover.learners.registry import LEARNERS
from carryover.matrixrl.settings import MetaRun
from carryover.study.candidates import trials, without_undecided
from carryover.study.methods import BUILTIN_METHODS, UserMethod
from carryover.study.run import Run, list_runs
from carryover.study.study import Study
from carryover.study.transfer import TransferRun

LEDGER = Path(__file__).with_name("ledger.json")

_WHOLE_FIT = ("subject", "identification", "inverse_dynamics", "rollouts", "shooting", "folder")
PARTS: dict[str, str | None] = {
    "determinism/numerics.py": "numerics",
    "determinism/global_rng.py": "transfer",
    "determinism/torch_products.py": "transfer",
    "store/checkpoint.py": "transfer",
    "store/progress.py": "transfer",
    "transfer/": "transfer",
    "transfer/shared_fit.py": "logs",
    "methods/base/": "transfer",
    "methods/base/options.py": None,
    **{f"methods/{kind.replace('-', '_')}.py": kind for kind in BUILTIN_METHODS},
    "kernels/": "transfer",
    "kernels/ppo.py": "ppo",
    "kernels/sac.py": "sac",
    "kernels/norms.py": "sac",
    "learners/": "transfer",
    "learners/registry.py": None,
    "learners/settings.py": None,
    "learners/off_policy/": "sac",
    **{f"learners/{name}/": name for name in LEARNERS},
    **{f"learners/{name}/settings.py": None for name in (*LEARNERS, "off_policy")},
    "simulation/": "simulator",
    "simulation/checks/": None,
    "simulation/video.py": None,
    "simulation/interface.py": None,
    **{f"simulation/{n}.py": "users-robots" for n in ("seeding", "user_robot", "loading", "urdf")},
    "shifts/speed.py": "users-robots",
    "inputs/arguments.py": "simulator",
    "shifts/": "shifts",
    "shifts/randomising.py": "simulator-parameters",
    "shifts/physics.py": "fitting",
    "fitting/": "fitting",
    **{f"fitting/{name}.py": None for name in ("couplings", "figure", "mjcf", "logs/recording")},
    "fitting/logs/": "logs",
    **{f"fitting/{name}.py": "logs" for name in _WHOLE_FIT},
    "fitting/logs/log.py": "fitting",
    "inputs/spreadsheet.py": "logs",
    "exchange/": "imported-policies",
    "exchange/onnx_out.py": None,
    "learners/onnx_graph.py": "imported-policies",
    "methods/base/distillation.py": "imported-policies",
    "matrixrl/": "matrixrl",
    "matrixrl/family_settings.py": None,
    "matrixrl/families.py": "families",
    "matrixrl/user_arrays.py": "families",
    "matrixrl/empirical_bayes.py": "empirical-bayes",
}
"""Each file's part, by the longest match. Other code reaches a run only through its settings."""


def part_of(file: str) -> str | None:
    """Returns the part of a file, given as a path inside the package, or None if it has none."""
    matches = (start for start in PARTS if file.startswith(start))
    return PARTS.get(max(matches, key=len, default=""))


def parts_of(spec: TransferRun | MetaRun) -> list[str]:
    """The parts whose code a run may execute."""
    kind = spec.method.kind
    if isinstance(spec, MetaRun):
        parts = ["numerics", "matrixrl", "families"]
        return [*parts, "empirical-bayes"] if kind in ("empirical-bayes", "frozen") else parts
    is_users = isinstance(spec.method, UserMethod)
    varies_source = is_users or kind in ("calibrate", "domain-randomisation")
    has_ranges = bool(getattr(spec.method, "ranges", None))
    fits = bool(is_users or kind == "calibrate" or spec.logs)
    is_imported = spec.has_users_source or isinstance(spec.source_policy, PolicyFile)
    is_used = {
        "sac": spec.learning.has_replay_buffer,
        kind: not is_users,
        "shifts": varies_source or has_ranges or fits or spec.target.shifts or spec.source.shifts,
        "simulator-parameters": varies_source,
        "fitting": fits,
        "logs": spec.logs,
        "imported-policies": is_users or is_imported,
        "users-robots": spec.source.registered_by or spec.target.registered_by or spec.logs,
    }
    return ["numerics", "transfer", "simulator", spec.learner, *filter(is_used.get, is_used)]


def modules_of(part: str) -> dict[str, Module]:
    starts = (PACKAGE / start for start, name in PARTS.items() if name == part)
    paths = {path for s in starts for path in (s.rglob("*.py") if s.is_dir() else [s])}
    files = {path.relative_to(PACKAGE).as_posix(): path for path in paths}
    return {
        name: read_module(files[name].read_bytes(), str(files[name]))
        for name in sorted(files)
        if part_of(name) == part
    }


def fingerprint(part: str) -> str:
    return json_digest({name: module.fingerprint for name, module in modules_of(part).items()})


def read_ledger() -> dict[str, Any]:
    return dict(json.loads(LEDGER.read_bytes()))


def revisions(parts: Iterable[str]) -> dict[str, str]:
    """What stands for each part in a key, such as "revision 3 (1a2b3c)" or "edited (4d5e6f7a)".

    Two branches can both reach revision 3, so the fingerprint that began it goes with the number.
    """
    ledger, found = read_ledger()["parts"], {}
    for part in sorted(parts):
        entry, now = ledger.get(part, {}), fingerprint(part)
        is_known = entry.get("fingerprint") == now
        found[part] = (
            f"revision {entry['revision']} ({entry['since']})" if is_known else f"edited ({now})"
        )
    return found


def expand(study: Study, counts: Mapping[str, Mapping[str, int]] = {}) -> list[Run]:
    """Returns every run of the study once, for each seed, with its code's revisions and its key.

    A source policy comes before the runs that need it. `counts` has the number of seeds by task and
    method, where later stages have added some. Those seeds get their whole chain of sources.
    A tuned method has its trials, and runs of its own once it has winners.
    """
    tried = trials(study)
    trial_runs = expand_without_trials(tried) if tried else []
    return trial_runs + expand_without_trials(without_undecided(study), counts)


def expand_without_trials(study: Study, counts: Mapping[str, Mapping[str, int]] = {}) -> list[Run]:
    """As `expand`, for a study in which each tuned method has its winners."""
    revision = cache(lambda part: revisions([part])[part])

    def with_code(run: Run) -> Run:
        code = {part: revision(part) for part in parts_of(run.spec)}
        return replace(run, code=code, source=with_code(run.source) if run.source else None)

    of_one_seed = {run.path: run for run in map(with_code, list_runs(study))}.values()
    needed = {run.path: len(study.seeds) for run in of_one_seed}
    for run in reversed(of_one_seed):
        count = needed[run.path] = max(
            needed[run.path], counts.get(run.task, {}).get(run.method, 0)
        )
        if run.source:
            needed[run.source.path] = max(needed[run.source.path], count)
    return [
        run.with_seed(seed)
        for place, seed in enumerate(study.first_seeds(study.looks[-1]))
        for run in of_one_seed
        if place < needed[run.path]
    ]
