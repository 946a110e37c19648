"""Run folders on disk: their format, checksums, locks and checkpoints."""
