"""The measurements behind `carryover bench`. All are in CPU seconds of one thread."""
