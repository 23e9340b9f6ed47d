"""Pure numeric functions. A value that cannot be computed is NaN, never 0."""
