"""What the tasks that learn from labels share: cross-validation and model files."""
