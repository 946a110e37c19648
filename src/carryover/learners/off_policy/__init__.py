"""What the learners with a replay buffer share: the buffer, the agent and the loop."""
