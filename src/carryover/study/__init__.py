"""A study file becomes typed settings, and then a list of runs. No torch, no MuJoCo."""
