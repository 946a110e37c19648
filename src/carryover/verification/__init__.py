"""Checking finished results: by retraining, against other results, and against the ledger."""
