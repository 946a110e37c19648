"""Fitting a simulator to logged motion."""
