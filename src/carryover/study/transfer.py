"""The `transfer` part of a study, resolved: every task carries all of its settings."""

from typing import Annotated, Any, Literal

from pydantic import Field

from carryover.inputs.files import DataFile, PolicyFile, RunFolder, UserCode, UserFile
from carryover.inputs.values import Count, Spec, Steps
from carryover.learners.ppo.settings import PPO
from carryover.learners.sac.settings import SAC, with_preset
from carryover.shifts.settings import Robot
from carryover.study.domains import Domains
from carryover.study.methods import MethodSettings

LearnerName = Literal["ppo", "sac"]
"""A package in `carryover.learners`. Its settings stand under the same name."""
SourceActions = Literal["raw", "normalised"]
"""Whether a policy's file gives the actions themselves, or ±1 for the ends of their range."""


class Evaluation(Spec):
    points: Annotated[Count, Field(ge=1, le=1000)] = 10
    episodes: Annotated[Count, Field(ge=1, le=1000)] = 5


class Task(Domains):
    source_policy: RunFolder | PolicyFile | UserCode | None = None
    source_normaliser: DataFile | Literal[False] | None = None
    source_actions: SourceActions | None = None
    source_steps: Steps = 1_000_000
    target_steps: Steps = 500_000
    learner: LearnerName = "ppo"
    learner_is_open: Literal[True] | None = None
    """Whether the study chose no learner, on a task where a method has a default of its own."""
    ppo: PPO = PPO()
    tuned_ppo: dict[str, dict[str, Any]] = {}
    """For a kind of method, its defaults on this robot that the task does not set."""
    sac: SAC = SAC()
    evaluation: Evaluation = Evaluation()
    files: tuple[UserFile, ...] = ()
    logs: tuple[DataFile, ...] = ()
    is_fitted: Literal[True] | None = None
    """Whether the target is the source as fitted to `logs`, for want of a `shift` or `target`."""
    methods: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The labels of the only methods that run on this task."""


class MethodEntry(Spec):
    """A method's own settings, and those of the task that it overrides."""

    settings: MethodSettings
    target_steps: Steps | None = None
    learner: LearnerName | None = None
    ppo: dict[str, Any] = {}
    sac: dict[str, Any] = {}
    files: tuple[UserFile, ...] = ()

    @property
    def default_learner(self) -> str | None:
        """The method's own, unless the entry chooses one, by its name or by settings for PPO."""
        chooses = self.learner or (self.ppo and not self.sac)
        return None if chooses else getattr(self.settings, "default_learner", None)

    def learning_on(self, task: Task) -> dict[str, Any]:
        """The learner's name and its settings, as fields of a run. No other learner's count."""
        name = self.learner or (task.learner_is_open and self.default_learner) or task.learner
        ppo = task.tuned_ppo.get(self.settings.tuned_as, {}) | self.ppo
        base, own = getattr(task, name), with_preset(self.sac) if name == "sac" else ppo
        if name == "sac" and "warmup_steps" not in base.model_fields_set | own.keys():
            # The default warm-up would leave a short run with no update.
            steps = self.target_steps or task.target_steps
            steps = min(steps, getattr(self.settings, "simulator_steps", steps))
            own = own | {"warmup_steps": min(base.warmup_steps, max(steps // 5, 100))}
        return {"learner": name, name: type(base).model_validate(base.model_dump() | own)}


class TransferPart(Spec):
    tasks: dict[str, Task]
    methods: dict[str, MethodEntry]

    def on(self, task: str) -> "TransferPart":
        """One task and the methods that run on it. A sweep's label stands for all of its values."""
        only = self.tasks[task].methods
        methods = {
            label: method
            for label, method in self.methods.items()
            if only is None or label.partition("@")[0] in only
        }
        return self.model_copy(update={"tasks": {task: self.tasks[task]}, "methods": methods})

    def with_open_learners(self) -> "TransferPart":
        """Record what was left unwritten, which a stored study would not show."""
        tasks = dict(self.tasks)
        for label, task in self.tasks.items():
            matters = any(method.default_learner for method in self.on(label).methods.values())
            if matters and "learner" not in task.model_fields_set:
                tasks[label] = task.model_copy(update={"learner_is_open": True})
        return self.model_copy(update={"tasks": tasks})


class TransferRun(Spec):
    """All that decides one run's result, apart from code. A source policy is a `scratch` run."""

    seed: int
    source: Robot
    target: Robot
    steps: int
    learner: LearnerName = "ppo"
    ppo: PPO | None = None
    sac: SAC | None = None
    evaluation: Evaluation
    method: MethodSettings
    source_policy: RunFolder | PolicyFile | UserCode | None = None
    source_normaliser: DataFile | Literal[False] | None = None
    source_actions: SourceActions | None = None
    source_key: str | None = None
    files: tuple[UserFile, ...] = ()
    logs: tuple[DataFile, ...] = ()
    is_fitted: Literal[True] | None = None

    @property
    def source_robot(self) -> Robot:
        return self.source

    @property
    def learning(self) -> PPO | SAC:
        """The settings of its learner."""
        settings: PPO | SAC = getattr(self, self.learner)
        return settings
