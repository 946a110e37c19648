"""Study files: typed settings, their expansion into runs, and the runs' keys."""
