"""What names a run and what makes it stale; run folders, the store and checkpoints."""
