"""Libraries that a plain install lacks."""

from collections.abc import Iterator
from contextlib import contextmanager

from earnest.errors import UserError


def remedy(extra: str) -> str:
    return f"Add it with pip install '.[{extra}]' in the folder that earnest was installed from."


@contextmanager
def needs(extra: str, purpose: str) -> Iterator[None]:
    """Goes around the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(f"{purpose} needs {error.name}, which is not installed. {remedy(extra)}") from None
