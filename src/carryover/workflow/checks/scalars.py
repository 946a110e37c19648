"""Finding out early that a figure names a scalar that nothing logs."""

import csv
from collections.abc import Iterator

from carryover.errors import InputError, unknown
from carryover.store.folder import MANIFEST
from carryover.study.index import SOURCE
from carryover.study.run import Run
from carryover.study.study import FigureRequest
from carryover.study.transfer import TransferRun
from carryover.workflow.plan import Plan


class ScalarCheck:
    """A figure is judged once each of its methods has finished a run with each of its learners."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._waiting: dict[str, list[Run]] = {}
        # The runs that log a scalar may be among those that a part leaves out.
        for label, figure in {} if plan.only else plan.study.figures.items():
            if figure.scalars:
                first: dict[tuple[str, str], Run] = {}
                for kind, run in self._shown(figure):
                    if kind not in first or self._is_finished(run):
                        first[kind] = run
                self._waiting[label] = [*first.values()]

    @property
    def first_runs(self) -> list[str]:
        """The manifests of the runs that should train before the others."""
        folders = {self._plan.folder(run) for runs in self._waiting.values() for run in runs}
        return sorted(str(folder / MANIFEST) for folder in folders)

    def update(self) -> None:
        for label, runs in list(self._waiting.items()):
            if all(map(self._is_finished, runs)):
                del self._waiting[label]
                with self._plan.origins.error_context("", "figures", label):
                    self._refuse_unlogged(self._plan.study.figures[label])

    def _refuse_unlogged(self, figure: FigureRequest) -> None:
        wanted, logged = set(figure.scalars or ()), set[str]()
        for _, run in self._shown(figure):
            progress = self._plan.folder(run) / "progress.csv"
            if not wanted <= logged and self._is_finished(run) and progress.exists():
                with progress.open(encoding="utf-8", newline="") as file:
                    logged.update(next(csv.reader(file), ()))
        logged |= {f"{name}_" for name in logged & {"task", "method", "seed", "key"}}
        if missing := wanted - logged:
            raise InputError(
                f"its first runs logged no such scalar: {unknown('scalar', min(missing), logged)} "
                "If only some tasks log it, list them in the figure's `tasks`. The runs are kept"
            )

    def _shown(self, figure: FigureRequest) -> Iterator[tuple[tuple[str, str], Run]]:
        """The figure's runs, each with its method and learner."""
        for run in self._plan.runs:
            if (
                isinstance(run.spec, TransferRun)
                and run.method != SOURCE
                and run.task in (figure.tasks or [run.task])
                # A tuned method's candidates stand for it until it has runs of its own.
                and {run.method, run.method.partition("@")[0]} & {*(figure.methods or [run.method])}
            ):
                yield (run.method, run.spec.learner), run

    def _is_finished(self, run: Run) -> bool:
        return (self._plan.folder(run) / MANIFEST).exists()
