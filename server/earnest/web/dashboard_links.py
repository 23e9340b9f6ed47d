"""The links to a study, which the dashboard shows and `serve` prints. The preview comes last."""

from urllib.parse import quote

from earnest.participation.credentials import Credentials
from earnest.participation.entering import preview_query
from earnest.recruiting import prolific
from earnest.study.model import Study


def study_links(study: Study, url: str, credentials: Credentials) -> dict[str, str]:
    link, recruiting = f"{url}/s/{quote(study.name)}", study.settings.recruiting
    links = {"Participant link": link} if recruiting.takes_open_link else {}
    if recruiting.prolific:
        links["Link for Prolific"] = f"{link}?{prolific.LINK_QUERY}"
    return links | {"Try it, uncounted": f"{link}?{preview_query(study, credentials)}"}
