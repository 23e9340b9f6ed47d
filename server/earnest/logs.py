"""The server's log: a JSON object to a line, with nothing in it that names a person or lets someone in."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from earnest.errors import UserError

# A second guard, for text that comes from libraries and platforms.
_PRIVATE = re.compile(
    r"""\?\S+                           # a query string
    | \b[0-9a-f]{24,}\b                 # a Prolific ID, a key, a token's signature
    | \b\d{1,3}(\.\d{1,3}){3}\b         # IPv4
    | (?<!\w)([0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}\b  # IPv6
    | (?<=^Invalid\ request).*          # gunicorn quotes the sender and what they sent
    | (?<=^Exception\ while\ serving).* # so does waitress
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "source": record.name,
            "message": _PRIVATE.sub("[removed]", _message(record)),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": type(error).__name__, "trace": [f"{at.filename}:{at.lineno} {at.name}" for at in frames]}
        return json.dumps(line)


def _message(record: logging.LogRecord) -> str:
    """An unforeseen error's own text can quote an answer, and a library's account of one quotes the request."""
    if not (record.args and isinstance(record.args, tuple)):
        return record.getMessage()
    if record.exc_info and not record.name.startswith("earnest"):
        return str(record.msg).partition(" %")[0]
    unforeseen = [isinstance(each, Exception) and not isinstance(each, UserError) for each in record.args]
    told = (type(each).__name__ if hidden else each for each, hidden in zip(record.args, unforeseen, strict=True))
    return str(record.msg) % tuple(told)


def set_up(every_request: bool = False) -> None:
    """Sends the log of this process, with its libraries' and its warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("earnest").setLevel(logging.INFO)
    logging.getLogger("earnest.requests").setLevel(logging.INFO if every_request else logging.WARNING)
