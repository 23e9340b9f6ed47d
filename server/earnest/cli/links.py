"""The addresses that commands print."""

from urllib.parse import quote

from earnest.participation.credentials import Credentials
from earnest.recruiting import prolific
from earnest.study.model import Study


def base_url(host: str, port: int) -> str:
    host = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"


def study_links(study: Study, url: str, credentials: Credentials) -> dict[str, str]:
    link, recruiting = f"{url}/s/{quote(study.name)}", study.settings.recruiting
    links = {"Participant link": link} if recruiting.takes_open_link else {}
    if recruiting.prolific:
        links["Link for Prolific"] = f"{link}?{prolific.LINK_QUERY}"
    return links | {"Try it, uncounted": f"{link}?key={credentials.key(study.name, 'preview')}"}
