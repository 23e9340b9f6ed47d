"""An HTTP connection that retries as the participant's page does."""

import time
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from random import uniform
from typing import Any
from urllib.parse import urlsplit

from pydantic_core import from_json, to_json

from earnest.errors import UserError

RETRY_SECONDS = 120


class Client:
    # Built on http.client, since a heavier client would take the processor from a server on the same machine.

    def __init__(self, url: str, user_agent: str = "") -> None:
        try:
            parts = urlsplit(url)
            kind = {"http": HTTPConnection, "https": HTTPSConnection}[parts.scheme]
            self._connection = kind(parts.hostname or "", parts.port, timeout=30)
        except (KeyError, ValueError, HTTPException):
            raise UserError(f"'{url}' is not a server's address. Give one like http://127.0.0.1:8000.") from None
        self.url = url
        self.prefix = parts.path.partition("/s/")[0].rstrip("/")
        self.token, self._user_agent = "", user_agent

    def get(self, path: str, patience: float = RETRY_SECONDS) -> str:
        return self._request("GET", path, None, patience).decode(errors="replace")

    def call(self, name: str, body: Any) -> Any:
        return from_json(self._request("POST", f"/api/{name}", to_json(body), RETRY_SECONDS))

    def close(self) -> None:
        self._connection.close()

    def _request(self, method: str, path: str, body: bytes | None, patience: float) -> bytes:
        headers = {
            "Content-Type": "application/json",
            "Authorization": f"Bearer {self.token}",
            "User-Agent": self._user_agent,
        }
        deadline, pause = time.monotonic() + patience, 0.05
        while True:
            asked = 0
            try:
                self._connection.request(method, self.prefix + path, body, headers)
                response = self._connection.getresponse()
                content: bytes = response.read()
            except (OSError, HTTPException) as error:
                self._connection.close()
                failure = str(error)
            else:
                if response.status in (200, 409):  # a 409 is an answer: full, or not finished yet
                    return content
                failure, header = f"status {response.status}", response.getheader("Retry-After", "")
                asked = min(int(header), RETRY_SECONDS) if header.isdecimal() else 0
                if response.status < 500 and response.status != 429:
                    raise UserError(
                        f"{self.url} answered {path.partition('?')[0]} with {failure}. "
                        "Check that it is an earnest server, and that it uses the database given here."
                    )
            if time.monotonic() > deadline:
                raise UserError(
                    f"No answer from {self.url} for {patience:g} s ({failure}). Is `earnest serve` running?"
                )
            time.sleep(asked + pause * uniform(0.5, 1))  # the jitter keeps a crowd from returning at once
            pause = min(2 * pause, 2)
