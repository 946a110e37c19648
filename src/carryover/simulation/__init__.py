"""Robots in motion: the batched and general simulators, Gymnasium wrappers and video."""
