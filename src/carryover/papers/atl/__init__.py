"""Adapt-to-Learn."""
