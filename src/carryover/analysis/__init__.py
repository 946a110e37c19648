"""Metrics, intervals and claims: data frames in, data frames out."""
