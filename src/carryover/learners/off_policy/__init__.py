"""What the learners with a replay buffer share: the buffer, the networks and the loop."""
