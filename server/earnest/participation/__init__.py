"""Entering, resuming and finishing a study."""
