"""Models in which people differ: mixed regressions, and populations of a task model's parameters."""
