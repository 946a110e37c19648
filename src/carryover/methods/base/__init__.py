"""The base class of transfer methods, and all that a method is given."""
