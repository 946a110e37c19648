"""All that is particular to one paper: its claims, figures and printed tables."""
