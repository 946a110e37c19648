"""BUC-MatrixRL."""
