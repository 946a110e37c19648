"""One display of the runs done and the time left."""

import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from carryover.cli.terminal import count, duration, say
from carryover.study.index import SOURCE
from carryover.workflow.checks.scalars import ScalarCheck
from carryover.workflow.live_curves import LiveCurves
from carryover.workflow.plan import Plan
from carryover.workflow.prepare import Pending, with_later_stages
from carryover.workflow.processes import usable_cores

QUIET_SECONDS = 10
"""Where there is no terminal to redraw, the least time between two lines."""
_SECONDS_PER_REPORT, _SECONDS_PER_CURVE = 15, 0.7


def wall_seconds(seconds: Sequence[float], cores: int | None = None) -> float:
    """How long runs take on this machine's cores, if they take `seconds` each."""
    return max(sum(seconds) / min(cores or usable_cores(), usable_cores()), *seconds, 0)


def report_seconds(plans: Sequence[Plan]) -> float:
    """How long Snakemake takes to start, and to make the tables and figures."""
    curves = (len({(run.task, run.method) for run in plan.runs}) for plan in plans)
    return sum(_SECONDS_PER_REPORT + _SECONDS_PER_CURVE * count for count in curves)


class Clock:
    """Estimates from the runs' rough costs, corrected by how fast the first ones go."""

    def __init__(self, studies: Sequence[Pending], cores: int | None) -> None:
        self._cores = cores
        self.start_stage(studies)

    def start_stage(self, studies: Sequence[Pending]) -> None:
        """Estimate anew. The `missing` runs of `studies` must be those that are still to finish."""
        self.total = sum(len(study.plan.runs) for study in studies)
        self._is_open = any(study.plan.is_open for study in studies)
        missing = {s.plan.manifest(run): run for s in studies for run in s.missing}
        # A run that several studies have trains once.
        costs = list({run.key: run.seconds for run in missing.values()}.values())
        self.left = {path: run.seconds for path, run in missing.items()}
        self._cost, self._start = sum(self.left.values()), time.monotonic()
        self._report = report_seconds([s.plan for s in studies]) if missing else 0
        self._end = self._start + wall_seconds(costs, self._cores)

    def status(self) -> tuple[int, str]:
        now, before = time.monotonic(), len(self.left)
        self.left = {path: cost for path, cost in self.left.items() if not path.exists()}
        share = 1 - sum(self.left.values()) / self._cost if self._cost else 0
        if len(self.left) < before and share > 0:
            measured = self._start + (now - self._start) / share
            self._end += share * (measured - self._end)
        done, seconds = self.total - len(self.left), max(5, self._end - now + self._report)
        rest = f"about {duration(seconds)} left" if self.left else "making the report"
        if self._is_open:
            rest = f"{rest} in this stage" if self.left else "deciding the next stage"
        return done, f"{done}/{self.total} runs, {rest}"


class Stages:
    """Announces each stage that Snakemake adds, and has the clock and the curves follow it."""

    def __init__(self, studies: Sequence[Pending], clock: Clock, live: LiveCurves | None) -> None:
        self._studies, self._clock, self._live = list(studies), clock, live

    def update(self) -> None:
        for place, before in enumerate(self._studies):
            if (study := with_later_stages(before)) is before:
                continue
            self._studies[place], added = study, study.missing[len(before.missing) :]
            self._clock.start_stage([each.without_finished() for each in self._studies])
            if self._live and place == 0:
                self._live.add(added)
            stage = f"Stage {study.plan.decided.stage}"
            reused = len(study.plan.runs) - len(before.plan.runs) - len(added)
            if added:
                methods = ", ".join(sorted({run.method for run in added} - {SOURCE}))
                more = f" It reuses {reused} more." if reused > 0 else ""
                say(f"{stage} adds {count(len(added), 'run')}: {methods}.{more}")
            elif reused > 0:
                say(f"{stage} reuses {count(reused, 'stored run')}, and trains none.")


def follow(
    process: "subprocess.Popen[bytes]",
    clock: Clock,
    *watchers: Stages | LiveCurves | ScalarCheck | None,
) -> None:
    """Watch the run folders until `process` ends."""
    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}")
    shown, shown_at = -1, -float(QUIET_SECONDS)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=clock.total)
        while process.poll() is None:
            done, text = clock.status()
            bar.update(task, total=clock.total, completed=done, description=text)
            for watcher in filter(None, watchers):
                watcher.update()
            is_news = done != shown and (
                time.monotonic() - shown_at > QUIET_SECONDS or not clock.left
            )
            if is_news and not console.is_terminal:
                say(text)
                shown, shown_at = done, time.monotonic()
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5 + len(clock.left) / 1000)
