"""Run studies online, store every trial, and screen out careless answers."""

from importlib import import_module
from typing import TYPE_CHECKING

from earnest.errors import UserError

if TYPE_CHECKING:
    from earnest.api import (
        Sample,
        audit,
        factor_multiverse,
        factor_pls,
        fit,
        fit_factors,
        multiverse_report,
        score,
        score_factors,
        screen,
    )

__all__ = [
    "Sample",
    "UserError",
    "audit",
    "factor_multiverse",
    "factor_pls",
    "fit",
    "fit_factors",
    "multiverse_report",
    "score",
    "score_factors",
    "screen",
]


def __getattr__(name: str) -> object:
    """The functions are imported on first use, so that collecting and `earnest --help` load no numeric library."""
    if name not in __all__:
        raise AttributeError(f"module 'earnest' has no attribute '{name}'")
    return getattr(import_module("earnest.api"), name)


def __dir__() -> list[str]:
    return __all__
