"""Changes to a robot's dynamics: their settings, and the edits to a MuJoCo model."""
