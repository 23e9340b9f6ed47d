"""Simulated people, played over HTTP."""
