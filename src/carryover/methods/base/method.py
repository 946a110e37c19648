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

    A *hook* is a function that carryover calls during training. Override only the hooks that you
    need. To use your own training loop, override `learn` and `policy`.

    carryover sets `context`, `options`, `agent`, `learner` and `progress` for you. You can set
    the other attributes in your class. For example, if your method works only with SAC, write
    `works_with = ("sac",)`. carryover then refuses to run it with PPO or TD3.

    Attributes:
        context: The robots, the source policy and the run's settings.
        options: Your hyperparameters, as in `self.options.weight`. This attribute exists only if
            your method defines an `Options` class.
        agent: The networks that learn.
        learner: The training loop on the target.
        progress: The fraction of the target budget that is spent, from 0 to 1.
        saved: The names of all your attributes that change during training, as a tuple. An
            interrupted run can then resume from a checkpoint. The attributes may be numbers, text,
            NumPy arrays, random generators, robots, learners, or torch modules, optimisers and
            tensors. Lists, tuples, deques and dicts of these work too. An attribute may also be an
            object of a helper class, if that class defines its own `saved`.
        starts_from_source: Set it to True if the method calls `load_source` or reads
            `self.context.source_weights`.
        samples_source: Set it to True if the method calls `self.context.sample_source_policy`.
        needs_state: Set it to True if the method copies a target state (`qpos` and `qvel`) into
            the simulator, for example with `self.context.source.predict`.
        needs_model: Set it to True if the method reads or edits the source's MuJoCo model.
        works_with: The only learners that can train the method, such as `("sac",)`.
    """

    saved: ClassVar[tuple[str, ...]] = ("agent", "learner")
    starts_from_source: ClassVar[bool] = False
    needs_state: ClassVar[bool] = False
    needs_model: ClassVar[bool] = False
    uses_target: ClassVar[bool] = True
    """False in a built-in method that never steps the target."""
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
        """The fraction of the target budget that is spent, from 0 to 1."""
        return self.context.target.steps / (self.context.target.budget or 1)

    def start(self) -> None:
        """Hook: creates the method's attributes, and sets the first weights.

        It is called once, before training. It must not step the target.
        """

    def act(self, robots: Robots, actions: Array) -> tuple[Array, Array | bool]:
        """Hook: changes the actions that are sent to the robots. It is called before each step.

        Args:
            robots: The `carryover.Robots` that are about to step.
            actions: The agent's sampled actions, as (robots, action size). They are not clipped.

        Returns:
            A pair `(actions, learnable)`. `actions` has the same shape as the argument.
            `learnable` is True if the agent should learn from this step. To decide for each robot
            separately, make `learnable` a boolean array of shape (robots,).
        """
        return actions, True

    def reward(self, rollout: Rollout) -> Array:
        """Hook: returns the rewards that the agent learns from, as (time, robots).

        PPO calls it once for each update. SAC and TD3 call it after each step, so their time axis
        has length 1. Evaluation always uses the task's own reward.

        Args:
            rollout: The new steps, as a `carryover.Rollout`. The task's own rewards are
                `rollout.steps.rewards`.
        """
        return rollout.steps.rewards

    def actor_advantages(self, rollout: Rollout, advantages: Array) -> Array:
        """Hook, PPO only: returns the advantages that the actor learns from, as (time, robots).

        The result does not change what the critic learns.

        Args:
            rollout: The steps of this update, as a `carryover.Rollout`.
            advantages: The critic's estimates (GAE), as (time, robots). They are not yet
                standardised.
        """
        return advantages

    def replay_batch(self, batch: Batch) -> Batch:
        """Hook, SAC and TD3 only: returns the `carryover.Batch` to learn from in one update.

        Args:
            batch: A sample of the replay buffer. Your result may have more rows, or fewer.
        """
        return batch

    def loss(self) -> ExtraLoss | None:
        """Hook: returns a function that computes an extra loss for the actor, or None.

        PPO calls the hook once for each rollout. SAC and TD3 call it before each gradient step.

        Your function must return a scalar torch tensor.
        carryover calls `function(observations, mean, log_std)`, with these torch tensors:

        - `observations`: A minibatch, as (batch, observation size). It is not normalised.
        - `mean`: The actor's mean actions, as (batch, action size).
        - `log_std`: The log standard deviation of the exploration noise, as (action size,).
          With SAC it is (batch, action size).
        """
        return None

    def weight_loss(self, weights: dict[str, Tensor]) -> Tensor | float | None:
        """Hook: returns a term to add to the loss. It is called before each gradient step.

        SAC and TD3 have one loss for the actor, and another for the critics. Your term is added to
        both losses.

        Args:
            weights: The arrays of `self.agent.weights` as torch tensors, with the same names.

        Returns:
            A scalar tensor that you computed from `weights`. To add no term, return None or 0.
        """
        return None

    def parameters(self) -> Iterable[Tensor]:
        """Hook: returns the torch parameters of your own networks, such as `model.parameters()`.

        Adam trains them at the learner's learning rate. Their gradients come from your hooks `loss`
        and `weight_loss`.
        """
        return []

    def after_update(self) -> Mapping[str, float]:
        """Hook: returns a dict of numbers to log in `progress.csv`. It may do other work too.

        PPO calls it after each update. SAC and TD3 call it every 500 steps. Each key of the dict
        becomes a column. If carryover already uses that name, the column gets an underscore. For
        example, the key `entropy` becomes `entropy_`.
        """
        return {}

    def policy(self) -> Act:
        """Hook: returns the current deterministic policy. It is called at each evaluation.

        You may return any of these:

        - A `carryover.Policy`.
        - A Stable-Baselines3 model. The run stores the model's policy and its `VecNormalize`.
          Other wrappers must not change the observations or actions.
        - A torch module that maps observations to actions. The module is used in `eval()` mode.
        - A plain function from (batch, observation size) to (batch, action size). The run cannot
          store a function, so you cannot export or render this policy later.
        """
        return self.agent.policy()

    def learn(self) -> None:
        """Hook: does all the training. By default `self.learner` trains for the whole budget."""
        target = self.context.target
        while target.remaining >= self.learner.robots.count:
            self._log_update(self.learner.iterate(self, target.remaining, self.progress))

    def simulator_learner(
        self, vary: Vary | None = None, *, ranges: Ranges = None, sees_drawn: bool = False
    ) -> Learner:
        """Returns a second training loop, which trains `self.agent` in the source simulator.

        The result has the same interface as `self.learner`. Pass it to `learn_in_simulator`.

        Args:
            vary: A function `vary(model, rng)` that edits the `MjModel` before each episode.
            ranges: A `carryover.Shift` with ranges, or the same as a dict. Each episode draws a
                new robot from the ranges.
            sees_drawn: If True, the drawn values are appended to each observation. The observation
                is then longer, so the loop trains a new agent instead of `self.agent`. The loop's
                attribute `agent` holds the new agent. This agent sees no past steps, even if the
                study sets `history` (see docs/families.md).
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
        """Trains in the source simulator. carryover calls `after_update` as it does on the target.

        Args:
            learner: The result of `simulator_learner`.
            steps: Training stops when the run has taken this many simulator steps in total. If the
                run has already taken 4,000, then `steps=10_000` trains for 6,000 more.
            visit_target: Pass a function if you also need data from the target during this
                training. carryover spreads the target budget evenly over the training. From time to
                time it calls `visit_target(n)`. Your function must then step the target robots `n`
                times, with `self.learner.robots.step`. Note that `self.learner` is the loop on the
                target, not the argument `learner`.
        """
        target = self.context.target
        while (left := steps - self.context.source.steps) >= learner.robots.count:
            share = 1 - max(0, left - learner.steps_per_iteration) / steps
            due = (int(share * target.budget) - target.steps) // self.learner.robots.count
            if visit_target and due > 0:
                visit_target(due)
            self._log_update(learner.iterate(self, left, 1 - left / steps))

    def load_source(self, *, noise: bool = True, critic: bool = True) -> None:
        """Copies the source policy's weights and observation normaliser into `self.agent`.

        Args:
            noise: Whether to copy the exploration noise too.
            critic: Whether to copy the critic too. If False, SAC and TD3 train only their new
                critics for the first 1,000 updates.

        Raises:
            InputError: If the source policy and your agent have different learners or different
                hidden layers.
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
