"""Reinforcement-learning algorithms, one package each, behind the protocol in protocol.py."""
