"""Browser code."""
