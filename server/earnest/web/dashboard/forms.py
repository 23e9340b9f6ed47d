"""What the dashboard's forms share."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import flash, request

from earnest.errors import UserError
from earnest.store.database import StoreError

LONGEST_LINE = 200


@contextmanager
def mistakes_shown() -> Iterator[None]:
    """A mistake ends the block, and appears on the next page that is drawn."""
    try:
        yield
    except StoreError:
        raise
    except UserError as error:
        flash(str(error), "bad")


def line(field: str) -> str:
    return " ".join(request.form.get(field, "").replace("\0", " ").split())[:LONGEST_LINE]
