"""Run studies online, store every trial, and screen out careless answers."""
