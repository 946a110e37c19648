"""BUC-MatrixRL: task families, the agent, bias estimators and bounds."""
