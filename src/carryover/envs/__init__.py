"""MuJoCo robots, shifts of their dynamics, and simulators."""
