"""SAC's three objectives (Haarnoja et al. 2018, arXiv 1812.05905).

They take NumPy arrays or torch tensors. Training uses their derivatives in gradient.py, written by
hand because that is faster. Change the two together: a test holds them equal.
"""

from typing import Any


def soft_target(
    rewards: Any, terminated: Any, next_q: Any, next_log_prob: Any, temperature: float, gamma: float
) -> Any:
    """Eq. 2 and 3. `next_q` is the lower critic's. A time limit does not count as terminated."""
    return rewards + gamma * (1 - terminated) * (next_q - temperature * next_log_prob)


def critic_loss(q: Any, target: Any) -> Any:
    """Eq. 5, summed over the critics. `q` is (2, batch)."""
    return ((q - target) ** 2).mean(-1).sum() / 2


def actor_loss(q: Any, log_prob: Any, temperature: float) -> Any:
    """Eq. 9. `q` is the lower critic's value of the actor's own action."""
    return (temperature * log_prob - q).mean()


def temperature_loss(log_temperature: Any, log_prob: Any, target_entropy: float) -> Any:
    """Eq. 18, with log α in the place of α, as Stable-Baselines3 has it."""
    return -(log_temperature * (log_prob + target_entropy)).mean()
