"""Policies from and for other programs. Reading one runs no code."""
