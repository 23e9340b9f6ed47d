"""Watching a launch: the figures behind the overview, and when they call for an alert."""
