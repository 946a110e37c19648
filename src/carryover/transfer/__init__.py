"""One transfer run: the base class of methods, what they are given, and their evaluation."""
