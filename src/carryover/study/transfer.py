"""The `transfer` part of a study, resolved: every task carries all of its settings."""

from typing import Annotated, Any, Literal

from pydantic import Field

from carryover.fitting.settings import FitSettings
from carryover.inputs.files import (
    DataFile,
    LogFile,
    PolicyFile,
    RunFolder,
    SourceActions,
    UserCode,
    UserFile,
)
from carryover.inputs.values import MAX_STEPS, Count, Spec, Steps
from carryover.learners.registry import LEARNERS, LearnerName, with_field_for_each_learner
from carryover.learners.settings import LearnerSettings
from carryover.shifts.settings import Domains, History, Robot
from carryover.study.methods import MethodSettings, settings_of

Budget = Annotated[Count, Field(ge=0, le=MAX_STEPS)]
FINAL_EPISODES = 10


class Evaluation(Spec):
    points: Annotated[Count, Field(ge=1, le=1000)] = 10
    episodes: Annotated[Count, Field(ge=1, le=1000)] = 5
    final_episodes: Annotated[Count, Field(ge=1, le=1000)] | None = None
    """Episodes at the last point. If None, a run has as many there as at the other points."""

    def with_defaults(self) -> "Evaluation":
        """A study's settings as its runs get them."""
        final = self.final_episodes or max(FINAL_EPISODES, self.episodes)
        return self.model_copy(update={"final_episodes": final})


@with_field_for_each_learner(lambda settings: (settings, settings.model_validate({})))
class Task(Domains):
    source_policy: RunFolder | PolicyFile | UserCode | None = None
    source_normaliser: DataFile | Literal[False] | None = None
    source_actions: SourceActions | None = None
    source_method: str | None = None
    """The label of the method that trains the source policy, in place of `scratch`."""
    after: str | None = None
    """The task on which each method trains its source policy. `robot` is then that one's target."""
    is_scored_on_source: Literal[True] | None = None
    """Whether its runs get `source_return` and `forgetting`."""
    source_steps: Steps = 1_000_000
    target_steps: Budget = 500_000
    history: History | None = None
    learner: LearnerName = "ppo"
    learner_is_open: Literal[True] | None = None
    """Whether the study chose no learner, on a task where a method has a default of its own."""
    method_defaults: dict[str, dict[str, dict[str, Any]]] = {}
    """By learner and kind of method, the defaults on this robot that the task does not set."""
    evaluation: Evaluation = Evaluation()
    files: tuple[UserFile, ...] = ()
    logs: tuple[LogFile, ...] = ()
    fit: FitSettings | None = None
    is_fitted: Literal[True] | None = None
    """Whether the target is the source as fitted to `logs`, for want of a `shift` or `target`."""
    methods: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The labels of the only methods that run on this task."""
    method_settings: dict[str, dict[str, dict[str, Any]]] | None = None
    """By method and learner, the hyperparameters that the method has on this task alone."""

    @property
    def source_robot(self) -> Robot:
        return super().source_robot.with_history(self.history)

    @property
    def target_robot(self) -> Robot:
        return super().target_robot.with_history(self.history)


@with_field_for_each_learner(lambda settings: (dict[str, Any], {}))
class MethodEntry(Spec):
    """A method's own settings, and those of the task that it overrides."""

    settings: MethodSettings
    target_steps: Budget | None = None
    history: History | None = None
    learner: LearnerName | None = None
    files: tuple[UserFile, ...] = ()

    @property
    def overrides(self) -> dict[str, dict[str, Any]]:
        """The settings that it gives, by learner."""
        return {name: written for name in LEARNERS if (written := getattr(self, name))}

    @property
    def default_learner(self) -> str | None:
        """The learner that the method prefers, or None if the entry names or configures another."""
        default = getattr(self.settings, "default_learner", None)
        chooses = self.learner or (self.overrides and default not in self.overrides)
        return None if chooses else default

    def overridden(self, by_learner: dict[str, dict[str, Any]] | None) -> "MethodEntry":
        if not by_learner:
            return self
        changes = {name: getattr(self, name) | written for name, written in by_learner.items()}
        return self.model_copy(update=changes)

    def budget_on(self, task: Task) -> int:
        if not self.settings.uses_target:
            return 0
        return task.target_steps if self.target_steps is None else self.target_steps

    def history_on(self, task: Task) -> int:
        default = getattr(self.settings, "default_history", 0)
        return next(n for n in (self.history, task.history, default) if n is not None)

    def learner_on(self, task: Task) -> str:
        return self.learner or (task.learner_is_open and self.default_learner) or task.learner

    def defaults_on(self, task: Task) -> dict[str, Any]:
        return task.method_defaults.get(self.learner_on(task), {}).get(self.settings.tuned_as, {})

    def learning_on(self, task: Task) -> dict[str, Any]:
        """Returns the fields of a run that give its learner's name and settings."""
        name, budgets = self.learner_on(task), [self.budget_on(task)]
        steps = min(
            filter(None, [*budgets, getattr(self.settings, "simulator_steps", 0)]), default=1
        )
        overrides = self.defaults_on(task) | getattr(self, name)
        return {"learner": name, name: getattr(task, name).overridden(overrides, steps)}


class TransferPart(Spec):
    tasks: dict[str, Task]
    methods: dict[str, MethodEntry]
    source_methods: dict[str, MethodEntry] = {}
    """Those that a task names as its `source_method`. They need not run on any target."""
    candidates: dict[str, MethodEntry] = {}
    """Those of the tuned methods, labelled as in a sweep. `methods` has the first of each."""
    winners: dict[str, dict[str, str]] = {}
    """By task and tuned method, the candidate that `on` gives. It is empty until tuning is done."""

    def candidates_of(self, method: str) -> list[str]:
        return [label for label in self.candidates if label.startswith(f"{method}@")]

    def tuned_pairs(self) -> list[tuple[str, str]]:
        """Each task and method that tuning must find a winner for."""
        tuned = {label.partition("@")[0] for label in self.candidates}
        tasks = self.tasks if tuned else ()
        return [(task, name) for task in tasks for name in self.on(task).methods if name in tuned]

    def on(self, task: str) -> "TransferPart":
        """One task and the methods that run on it. A sweep's label stands for all of its values."""
        only = self.tasks[task].methods
        methods = {
            label: self.entry(task, label)
            for label in self.methods
            if only is None or label.partition("@")[0] in only
        }
        return self.model_copy(update={"tasks": {task: self.tasks[task]}, "methods": methods})

    def entry(self, task: str, label: str) -> MethodEntry:
        """A method as it runs on one task: its winner there, with the task's settings for it."""
        winner = self.winners.get(task, {}).get(label)
        method = self.candidates[winner] if winner else self.methods[label]
        own = self.tasks[task].method_settings or {}
        return method.overridden(own.get(label.partition("@")[0]))

    def up_to(self, task: str) -> list[str]:
        """The tasks that lead to `task` by `after`, from the first, and then `task` itself."""
        after = self.tasks[task].after
        return [*self.up_to(after), task] if after else [task]

    def in_training_order(self) -> list[str]:
        """The tasks' labels, each later than the one that it is `after`."""
        return sorted(self.tasks, key=lambda label: len(self.up_to(label)))

    def with_source_methods(self) -> "TransferPart":
        """Fills `source_methods`. One that no task lists is no longer among `methods`."""
        named = {task.source_method for task in self.tasks.values()}
        listed = {label for task in self.tasks for label in self.on(task).methods}
        groups = {
            "source_methods": {n: each for n, each in self.methods.items() if n in named},
            "methods": {n: each for n, each in self.methods.items() if n not in named - listed},
        }
        return self.model_copy(update=groups)

    def source_entry(self, task: Task) -> tuple[MethodEntry, Task]:
        """The method that trains a task's source policy, and the task as that method gets it."""
        entry = MethodEntry(settings=settings_of("scratch")(kind="scratch"))
        if task.source_method:
            entry = self.source_methods[task.source_method]
        return (
            entry.model_copy(update={"target_steps": task.source_steps}),
            task.model_copy(update={"method_defaults": {}}),
        )

    def with_open_learners(self) -> "TransferPart":
        """Sets `learner_is_open`, as a stored study cannot tell a default from a choice."""
        tasks = dict(self.tasks)
        for label, task in self.tasks.items():
            matters = any(method.default_learner for method in self.on(label).methods.values())
            if matters and "learner" not in task.model_fields_set:
                tasks[label] = task.model_copy(update={"learner_is_open": True})
        return self.model_copy(update={"tasks": tasks})


@with_field_for_each_learner(lambda settings: (settings | None, None))
class TransferRun(Spec):
    """All that decides one run's result, apart from code. A source policy is a `scratch` run."""

    seed: int
    source: Robot
    target: Robot
    steps: int
    """The target steps that its curve spans. They are also its budget, unless `takes_no_step`."""
    takes_no_step: Literal[True] | None = None
    is_trained_apart: Literal[True] | None = None
    """Whether its source run has trained its policy, which it only scores."""
    learner: LearnerName = "ppo"
    evaluation: Evaluation
    method: MethodSettings
    source_policy: RunFolder | PolicyFile | UserCode | None = None
    source_normaliser: DataFile | Literal[False] | None = None
    source_actions: SourceActions | None = None
    source_key: str | None = None
    has_users_source: Literal[True] | None = None
    """Whether a user's method trained its source run, whose policy may be another library's."""
    files: tuple[UserFile, ...] = ()
    logs: tuple[LogFile, ...] = ()
    fit: FitSettings | None = None
    is_fitted: Literal[True] | None = None

    @property
    def source_robot(self) -> Robot:
        return self.source

    @property
    def budget(self) -> int:
        return 0 if self.takes_no_step else self.steps

    @property
    def learning(self) -> LearnerSettings:
        """The settings of its learner."""
        settings: LearnerSettings = getattr(self, self.learner)
        return settings
