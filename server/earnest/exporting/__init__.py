"""The export: tables, codebook and report."""
