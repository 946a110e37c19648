"""Run folders and their formats, checkpoints, and the store that keeps every run by key."""
