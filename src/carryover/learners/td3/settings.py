"""TD3's settings. Its noises are in half ranges of an action."""

from carryover.inputs.values import NonNegative, Positive
from carryover.learners.off_policy.settings import Delay, OffPolicySettings


class TD3(OffPolicySettings):
    stored_array = "twin_critics"

    learning_rate: Positive = 1e-3
    actor_delay: Delay = 2
    exploration_noise: Positive = 0.1
    target_noise: NonNegative = 0.2
    target_noise_clip: NonNegative = 0.5
