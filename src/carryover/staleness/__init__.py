"""Whether a stored run is fresh. decision.py decides, from what recorder.py noted as it trained."""
