"""Reinforcement-learning algorithms, one package each. registry.py lists them."""
