"""What a shift really changes, and whether a robot behaves as it does in Gymnasium."""
