"""One file per transfer method. A run imports only its own, so its key covers no other."""
