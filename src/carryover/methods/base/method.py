"""The base of transfer methods: learning on the target, with a hook for each way to differ."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from carryover.errors import InputError
from carryover.learners.registry import learner_class
from carryover.methods.base.options import checked_options

if TYPE_CHECKING:
    from torch import Tensor

    from carryover.arrays import Array
    from carryover.learners.policy import Act
    from carryover.learners.protocol import Agent, Batch, ExtraLoss, Learner, Rollout
    from carryover.methods.base.context import Context
    from carryover.methods.base.worlds import Ranges
    from carryover.simulation.engine import Vary
    from carryover.simulation.metered import Robots

HOOKS = (
    *("start", "act", "reward", "actor_advantages", "loss", "weight_loss", "parameters"),
    *("replay_batch", "after_update", "policy", "learn"),
)


class Method:
    """Override only what differs. To replace the learner altogether, override `learn` and `policy`.

    A subclass that lists in its own `saved` every attribute that changes while it learns is
    resumed from checkpoints. If it has no `saved`, or that lacks something, it starts again.
    """

    saved: ClassVar[tuple[str, ...]] = ("agent", "learner")
    starts_from_source: ClassVar[bool] = False
    """True if `start` calls `load_source`, so that a study that cannot work is refused at once."""
    needs_state: ClassVar[bool] = False
    """True if it steps the source simulator from the target's states."""
    needs_model: ClassVar[bool] = False
    """True if it reads or edits the source's MuJoCo model."""
    uses_target: ClassVar[bool] = True
    """False if it never steps the target, whatever its budget."""
    works_with: ClassVar[tuple[str, ...]] = ()
    """The names of the only learners that can train it. Empty for any."""
    options: Any

    def __init__(self, context: Context) -> None:
        self.context = context
        if options := checked_options(type(self), context.options):
            self.options = options
        self.agent = context.new_agent()
        count, rng = min(self.agent.environments, context.target.budget or 1), context.rng("target")
        for_critic = (True,) if context.privileged else ()
        robots = context.target.robots(count, rng, *for_critic)
        self.learner = self._new_learner(self.agent, robots, "learner")
        agent, before = self.agent, self.agent.weights.copy()
        self.start()
        agent.accept_edits(before)
        has_weight_loss = type(self).weight_loss is not Method.weight_loss
        has_loss = has_weight_loss or type(self).loss is not Method.loss
        if has_loss and (parameters := list(self.parameters())):
            from carryover.learners.method_parameters import MethodParameters

            self.agent.method_parameters = MethodParameters(parameters)
        if has_weight_loss:
            from carryover.learners.method_parameters import WeightLoss

            agent.weight_loss = WeightLoss(self.weight_loss, agent.named(), agent.named(True))

    @property
    def progress(self) -> float:
        """The share of the target budget that is spent."""
        return self.context.target.steps / (self.context.target.budget or 1)

    def start(self) -> None:
        """Set up the method's own state, and the agent's first weights."""

    def act(self, robots: Robots, actions: Array) -> tuple[Array, Array | bool]:
        """From the agent's sampled actions to those sent, and which of them it may learn from."""
        return actions, True

    def reward(self, rollout: Rollout) -> Array:
        """The rewards to learn from, as (time, robots)."""
        return rollout.steps.rewards

    def actor_advantages(self, rollout: Rollout, advantages: Array) -> Array:
        """What the actor learns from, given the critic's estimates. The critic is not affected."""
        return advantages

    def replay_batch(self, batch: Batch) -> Batch:
        """What SAC learns from in one update, given a sample of its replay buffer."""
        return batch

    def loss(self) -> ExtraLoss | None:
        """A term to add to the loss in the coming update."""
        return None

    def weight_loss(self, weights: dict[str, Tensor]) -> Tensor | float | None:
        """A term to add to the loss. It is called before each gradient step of each network.

        Args:
            weights: The arrays of `self.agent.weights` as torch tensors, by the same names.

        Returns:
            One number that torch computed from `weights`. None or 0 adds nothing.
        """
        return None

    def parameters(self) -> Iterable[Tensor]:
        """The method's own torch parameters that the learner should train too, through `loss`."""
        return []

    def after_update(self) -> Mapping[str, float]:
        """Any further work, and the method's own scalars for progress.csv."""
        return {}

    def policy(self) -> Act:
        """The deterministic policy as it is now. Only a `Policy` is stored with the run."""
        return self.agent.policy()

    def learn(self) -> None:
        target = self.context.target
        while target.remaining >= self.learner.robots.count:
            self._log_update(self.learner.iterate(self, target.remaining, self.progress))

    def simulator_learner(
        self, vary: Vary | None = None, *, ranges: Ranges = None, sees_drawn: bool = False
    ) -> Learner:
        """A second learner for the same agent, in the source. `vary` edits each episode's model.

        With `sees_drawn` it has a new agent, which sees the drawn values in place of a history.
        """
        context, count = self.context, self.agent.environments
        robots = context.source.robots(
            count,
            context.rng("simulator"),
            vary,
            ranges=ranges,
            reveals=True,
            sees_drawn=sees_drawn,
        )
        agent = context.new_agent(robots.observations.shape[1]) if sees_drawn else self.agent
        return self._new_learner(agent, robots, "simulator learner")

    def learn_in_simulator(
        self, learner: Learner, steps: int, visit_target: Callable[[int], object] | None = None
    ) -> None:
        """Train with a `simulator_learner` until the run has taken `steps` simulator steps.

        `visit_target(n)` is asked to step each of `self.learner.robots` n times, so that the
        target's budget is spread evenly over this training.
        """
        target = self.context.target
        while (left := steps - self.context.source.steps) >= learner.robots.count:
            share = 1 - max(0, left - learner.steps_per_iteration) / steps
            due = (int(share * target.budget) - target.steps) // self.learner.robots.count
            if visit_target and due > 0:
                visit_target(due)
            self._log_update(learner.iterate(self, left, 1 - left / steps))

    def load_source(self, *, noise: bool = True, critic: bool = True) -> None:
        """Start the agent from the source policy's weights."""
        policy = self.context.source_network
        blank = self.agent.policy()
        if policy is None or (policy.trained_by, policy.widths) != (blank.trained_by, blank.widths):
            raise InputError(
                "this method starts from the source policy's weights, so it needs a source policy "
                "that the same learner trained, with the same hidden layers"
            )
        self.agent.load(policy, noise=noise, critic=critic)

    def _new_learner(self, agent: Agent, robots: Robots, stream: str) -> Learner:
        kind = learner_class(self.context.learner)
        learner: Learner = kind(agent, robots, self.context.rng(stream))
        return learner

    def _log_update(self, scalars: Mapping[str, float]) -> None:
        added = self.after_update() or {}
        renamed = {f"{name}_" if name in scalars else name: added[name] for name in added}
        self.context.log({**scalars, **renamed})
