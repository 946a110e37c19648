"""The base of transfer methods: plain PPO on the target, with a hook for each way to differ."""

from typing import ClassVar

from carryover.arrays import Array
from carryover.envs.engine import Vary
from carryover.errors import InputError
from carryover.transfer.agent import Agent
from carryover.transfer.context import Context
from carryover.transfer.policy import Act
from carryover.transfer.ppo import Learner, Rollout
from carryover.transfer.update import ExtraLoss
from carryover.transfer.worlds import Robots


class Method:
    """Override only what differs. To replace PPO altogether, override `learn` and `policy`.

    A subclass that lists in its own `saved` every attribute that changes while it learns is
    resumed from checkpoints. Any other starts again after an interruption.
    """

    saved: ClassVar[tuple[str, ...]] = ("agent", "learner")
    starts_from_source: ClassVar[bool] = False
    """True if `start` calls `load_source`, so that a study that cannot work is refused at once."""

    def __init__(self, context: Context) -> None:
        self.context = context
        ppo = context.ppo
        self.agent = Agent(
            context.observation_size, context.low, context.high, ppo, context.rng("weights")
        )
        count = min(ppo.environments, context.target.budget)
        robots = context.target.robots(count, context.rng("target"))
        self.learner = Learner(self.agent, robots, ppo, context.rng("learner"))
        self.start()

    @property
    def progress(self) -> float:
        """The share of the target budget that is spent."""
        return self.context.target.steps / self.context.target.budget

    def start(self) -> None:
        """Set up the method's own state, and the agent's first weights."""

    def act(self, robots: Robots, actions: Array) -> tuple[Array, Array | bool]:
        """From the agent's sampled actions to those sent, and which of them PPO may learn from."""
        return actions, True

    def reward(self, rollout: Rollout) -> Array:
        """The rewards that PPO learns from, as (time, robots)."""
        return rollout.steps.rewards

    def loss(self) -> ExtraLoss | None:
        """A term to add to the loss in the coming update."""
        return None

    def after_update(self) -> dict[str, float]:
        """Any further work, and the method's own scalars for progress.csv."""
        return {}

    def policy(self) -> Act:
        """The deterministic policy as it is now. Only a `Policy` is stored with the run."""
        return self.agent.policy()

    def learn(self) -> None:
        target = self.context.target
        while target.remaining >= self.learner.robots.count:
            scalars = self.learner.iterate(self, target.remaining, self.progress)
            self.context.log(scalars | self.after_update())

    def simulator_learner(self, vary: Vary | None = None) -> Learner:
        """A second PPO loop for the same agent, in the source simulator."""
        context, ppo = self.context, self.context.ppo
        robots = context.source.robots(ppo.environments, context.rng("simulator"), vary)
        return Learner(self.agent, robots, ppo, context.rng("simulator learner"))

    def load_source(self, *, noise: bool = True, critic: bool = True) -> None:
        """Start the agent from the source policy's weights."""
        network = self.context.source_network
        if network is None or network.widths[1:-1] != self.context.ppo.hidden:
            raise InputError(
                "this method starts from the source policy's weights, so it needs a source policy "
                f"that PPO trained with hidden layers {list(self.context.ppo.hidden)}"
            )
        self.agent.load(network, noise=noise, critic=critic)
