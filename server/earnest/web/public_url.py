"""Behind a proxy, the address that people see is a setting. No header that a visitor can send is believed."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


def placed_at(url: str, inner: WSGIApplication) -> WSGIApplication:
    """The proxy may pass the path's prefix on, or take it off."""
    scheme, host, prefix, *_ = urlsplit(url)
    public, within = {"wsgi.url_scheme": scheme, "HTTP_HOST": host, "SCRIPT_NAME": prefix}, f"{prefix}/"

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ.update(public)
        path = environ["PATH_INFO"]
        if path.startswith(within) or path == prefix:
            environ["PATH_INFO"] = path[len(prefix) :] or "/"
        return inner(environ, start_response)

    return application
