"""One transfer run: training a method, evaluating it, and writing the run's files."""
