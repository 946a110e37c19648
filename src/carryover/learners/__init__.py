"""Reinforcement-learning algorithms, one package each. table.py lists them."""
