"""One file per transfer method, each written on the public names alone, as a user's is."""
