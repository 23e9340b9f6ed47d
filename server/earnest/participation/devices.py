"""What a User-Agent header says of a device, and whether a study takes it."""

import re
from typing import NamedTuple

from earnest.study.settings import Browser, DeviceKind, Devices

# The first match counts, since nearly every browser also claims to be Chrome, Safari or both.
BROWSERS: dict[Browser, str] = {
    "edge": r"Edg(e|A|iOS)?/",
    "opera": r"OPR/|OPiOS/|OPT/|Opera",
    "samsung": r"SamsungBrowser/",
    "firefox": r"Firefox/|FxiOS/",
    "chrome": r"Chrome/|CriOS/|Chromium/",
    "safari": r"Version/[\d.]+ .*Safari/",
}
KINDS: dict[DeviceKind, str] = {"tablet": r"iPad|Tablet;|Silk/", "phone": r"Mobi|iPhone|iPod"}


class Setup(NamedTuple):
    device: DeviceKind
    browser: Browser


class UnsuitableError(Exception):
    def __init__(self, problem: str, choices: list[str]) -> None:
        self.problem, self.choices = problem, choices


def identify(user_agent: str) -> Setup:
    user_agent = user_agent[:400]
    kind = next((kind for kind, mark in KINDS.items() if re.search(mark, user_agent)), None)
    browser = next((name for name, mark in BROWSERS.items() if re.search(mark, user_agent)), None)
    return Setup(kind or ("tablet" if "Android" in user_agent else "desktop"), browser or "other")


def check(setup: Setup, rules: Devices) -> None:
    if setup.device not in rules.allow:
        raise UnsuitableError("wrong_device", list(rules.allow))
    if setup.browser in rules.refuse_browsers:
        usable = [name for name in ("chrome", "firefox", "edge", "safari") if name not in rules.refuse_browsers]
        raise UnsuitableError("wrong_browser", usable)
