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
    """The base class of transfer methods. By default it learns from scratch on the target.

    Override only the hooks that differ. To replace the learner, override `learn` and `policy`.

    Attributes:
        context: The robots, the source policy and the run's settings. See `help(self.context)`.
        options: The method's settings from the study file, if the class defines `Options`.
        agent: The networks that learn. See `help(self.agent)`.
        learner: The training loop on the target. See `help(self.learner)`.
        saved: Set it to the names of all attributes that change during learning. An interrupted
            run then resumes from a checkpoint. If one is missing, the run starts again.
        starts_from_source: Set it to True if `start` calls `load_source`.
        needs_state: Set it to True if the method steps the source from the target's states.
        needs_model: Set it to True if the method reads or edits the source's MuJoCo model.
        uses_target: False in a built-in method that never steps the target.
        works_with: Set it to the only learners that can train it, such as ("sac",).
    """

    saved: ClassVar[tuple[str, ...]] = ("agent", "learner")
    starts_from_source: ClassVar[bool] = False
    needs_state: ClassVar[bool] = False
    needs_model: ClassVar[bool] = False
    uses_target: ClassVar[bool] = True
    works_with: ClassVar[tuple[str, ...]] = ()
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
        """The share of the target budget that is spent, from 0 to 1."""
        return self.context.target.steps / (self.context.target.budget or 1)

    def start(self) -> None:
        """Hook, called once before learning: create the method's state and set first weights."""

    def act(self, robots: Robots, actions: Array) -> tuple[Array, Array | bool]:
        """Hook, called before each step: changes the actions that are sent to the robots.

        Args:
            robots: The robots about to be stepped.
            actions: What the agent sampled, as (robots, action size). They are not yet clipped.

        Returns:
            The actions to send, and which steps the agent may learn from: True for all, or
            booleans of shape (robots,).
        """
        return actions, True

    def reward(self, rollout: Rollout) -> Array:
        """Hook: returns the rewards to learn from in `rollout`, as (time, robots).

        PPO calls it once for each update. SAC and TD3 call it after each step, so time is 1.
        """
        return rollout.steps.rewards

    def actor_advantages(self, rollout: Rollout, advantages: Array) -> Array:
        """Hook, PPO only: returns the advantages that the actor learns from, as (time, robots).

        Args:
            rollout: The steps of this update.
            advantages: The critic's estimates (GAE), as (time, robots), before standardising.
                The critic learns from these whatever is returned.
        """
        return advantages

    def replay_batch(self, batch: Batch) -> Batch:
        """Hook, SAC and TD3 only: returns the batch to learn from in one update.

        `batch` is a sample of the replay buffer. The result may have another number of rows.
        """
        return batch

    def loss(self) -> ExtraLoss | None:
        """Hook, called for each update: returns a term to add to the actor's loss, or None.

        The term is a function `(observations, mean, log_std)` that returns a scalar tensor. Its
        arguments are torch tensors: raw observations as (batch, observation size), the actor's
        mean actions as (batch, action size), and the log standard deviation of its noise. That
        is (action size,), or (batch, action size) with SAC.
        """
        return None

    def weight_loss(self, weights: dict[str, Tensor]) -> Tensor | float | None:
        """Hook, called before each gradient step: returns a term to add to the loss.

        Args:
            weights: The arrays of `self.agent.weights` as torch tensors, by the same names.

        Returns:
            One number that torch computed from `weights`. None or 0 adds nothing.
        """
        return None

    def parameters(self) -> Iterable[Tensor]:
        """Hook: returns the method's own torch parameters, which both losses train."""
        return []

    def after_update(self) -> Mapping[str, float]:
        """Hook for further work: returns numbers by name, to add to this row of progress.csv.

        PPO calls it after each update, and SAC and TD3 every 500 steps.
        """
        return {}

    def policy(self) -> Act:
        """Hook, called at each evaluation: returns the current deterministic policy.

        Returns:
            A `carryover.Policy`, a torch module or a model of Stable-Baselines3, which is stored
            with the run. Or any function from (batch, observation size) to (batch, action size),
            which is only scored.
        """
        return self.agent.policy()

    def learn(self) -> None:
        """Hook: the whole of training. By default it runs `learner` until the budget is spent."""
        target = self.context.target
        while target.remaining >= self.learner.robots.count:
            self._log_update(self.learner.iterate(self, target.remaining, self.progress))

    def simulator_learner(
        self, vary: Vary | None = None, *, ranges: Ranges = None, sees_drawn: bool = False
    ) -> Learner:
        """Returns a second training loop for the agent, in the source simulator.

        Args:
            vary: A function `(model, rng)` that edits the `MjModel` before each episode.
            ranges: A shift with ranges, from which each episode's robot is drawn.
            sees_drawn: If True, the loop trains a new agent. Its observations end with the
                episode's drawn values, in place of a history.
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
        """Trains in the source simulator, calling `after_update` and logging as `learn` does.

        Args:
            learner: The result of `simulator_learner`.
            steps: It stops when `context.source.steps` reaches this.
            visit_target: A function `(n)` that steps each of `self.learner.robots` n times. It is
                called so that the target's budget is spread evenly over this training.
        """
        target = self.context.target
        while (left := steps - self.context.source.steps) >= learner.robots.count:
            share = 1 - max(0, left - learner.steps_per_iteration) / steps
            due = (int(share * target.budget) - target.steps) // self.learner.robots.count
            if visit_target and due > 0:
                visit_target(due)
            self._log_update(learner.iterate(self, left, 1 - left / steps))

    def load_source(self, *, noise: bool = True, critic: bool = True) -> None:
        """Copies the source policy's weights and observation normaliser into the agent.

        Args:
            noise: Whether to copy its exploration noise too.
            critic: Whether to copy its critic too.

        Raises:
            InputError: If another learner trained it, or it has other hidden layers.
        """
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
