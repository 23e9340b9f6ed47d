"""Analyses of DataFrames. Nothing here knows of the server."""
