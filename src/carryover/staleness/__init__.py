"""Whether a stored run is fresh. decision.py decides, from its key and what it read."""
