"""The checks on a study that need a simulator or a user's code."""
