"""The links to a study, which the dashboard shows and `serve` prints. The preview comes last."""

from urllib.parse import quote

from earnest.participation.credentials import Credentials
from earnest.participation.entering import preview_query
from earnest.recruiting.platforms import PLATFORMS
from earnest.study.model import Study


def study_links(study: Study, url: str, credentials: Credentials) -> dict[str, str]:
    link, recruiting = f"{url}/s/{quote(study.name)}", study.settings.recruiting
    links = {"Participant link": link} if recruiting.takes_open_link else {}
    for platform in (PLATFORMS[name] for name in recruiting.platforms):
        links[f"Link for {platform.TITLE}"] = f"{link}?{platform.LINK_QUERY}".removesuffix("?")
    return links | {"Try it, uncounted": f"{link}?{preview_query(study, credentials)}"}
