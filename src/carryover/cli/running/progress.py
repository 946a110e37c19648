"""One display of the runs done and the time left."""

import subprocess
import time
from contextlib import suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from carryover.cli.terminal import duration, say
from carryover.staleness.keys import Run
from carryover.store.folder import MANIFEST
from carryover.workflow.checks.scalars import ScalarCheck
from carryover.workflow.live_curves import LiveCurves
from carryover.workflow.plan import Plan
from carryover.workflow.processes import usable_cores

QUIET_SECONDS = 10
"""Where there is no terminal to redraw, the least time between two lines."""


def follow(
    process: "subprocess.Popen[bytes]",
    plan: Plan,
    missing: list[Run],
    *watchers: LiveCurves | ScalarCheck | None,
) -> None:
    """Watch the run folders until `process` ends."""
    console, clock = Console(stderr=True), _Clock(plan, missing)
    columns = BarColumn(), TextColumn("{task.description}")
    shown, shown_at = -1, -float(QUIET_SECONDS)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=len(plan.runs))
        while process.poll() is None:
            done, text = clock.status()
            bar.update(task, completed=done, description=text)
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


class _Clock:
    """Estimates from the runs' rough costs, corrected by how fast the finished ones went."""

    def __init__(self, plan: Plan, missing: list[Run]) -> None:
        self._total = len(plan.runs)
        self.left = {plan.folder(run) / MANIFEST: run.seconds for run in missing}
        self._cost = sum(self.left.values())
        self._start = time.monotonic()
        self._end = self._start + self._cost / max(1, min(usable_cores(), len(missing)))

    def status(self) -> tuple[int, str]:
        now, before = time.monotonic(), len(self.left)
        self.left = {path: cost for path, cost in self.left.items() if not path.exists()}
        if len(self.left) < before:
            share = 1 - sum(self.left.values()) / self._cost
            measured = self._start + (now - self._start) / share
            self._end += min(1.0, 2 * share) * (measured - self._end)
        done = self._total - len(self.left)
        rest = (
            f"about {duration(max(5, self._end - now))} left" if self.left else "making the report"
        )
        return done, f"{done}/{self._total} runs, {rest}"
