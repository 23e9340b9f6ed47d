"""The database. The only package that holds SQL."""
