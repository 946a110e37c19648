"""PPO and the policy-transfer methods built on it."""
