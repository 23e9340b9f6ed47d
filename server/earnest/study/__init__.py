"""The study folder: its models, loading and checks."""
