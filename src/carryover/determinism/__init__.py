"""The same bytes on every machine: pinned arithmetic, and seeded global generators."""
