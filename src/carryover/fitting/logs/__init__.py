"""A robot's logs: reading them from files, checking them, and recording them."""
