"""Dimensions from questionnaire items. Workers import only `solutions` and what it needs, which excludes pandas."""
