"""Takes people through a study during a list of faults. The seed fixes the plan, though not the timing of threads."""

import shutil
import time
from concurrent.futures import Future
from contextlib import closing
from random import Random
from threading import Thread

from playwright.sync_api import sync_playwright

from browser.driver import Visitor
from earnest.errors import UserError
from earnest.participation.credentials import Credentials
from earnest.simulation.people import Person
from earnest.simulation.visit import Target, Visit
from earnest.store.database import StoreError
from earnest.store.opening import signing_secret
from support.commands import wait_for

BROWSERS, WAVE, TOO_MANY = 2, 4, 4


def sizes(faults):
    """Places in each of two conditions, and trials."""
    return (BROWSERS + WAVE * (len(faults) + 1)) // 2, 2 * len(faults) + 2


def take_part(name, target):
    """The person's code, or `None` if the study was full."""
    deadline = time.monotonic() + 120
    while True:
        visit = Visit(Person(name, careless=False), platform_query=f"id={name}")
        try:
            visit.make(target)
            return visit.code
        except UserError as error:
            if "is full" in str(error):
                return None
            # The simulator reads the database itself, and an update makes a consent page stale. They try again.
            if (
                not (isinstance(error, StoreError) or "enter with status 403" in str(error))
                or time.monotonic() > deadline
            ):
                raise
            time.sleep(0.3)


def weather(site, network, faults, seed):
    """Returns the code that each person was shown, by their ID."""
    rng, outcomes = Random(seed), {}
    target = Target(network.url, "study", site.database, Credentials(signing_secret(site.database)), speed=60)

    def arrive(people):
        def run(name, outcome):
            try:
                outcome.set_result(take_part(name, target))
            except Exception as error:
                outcome.set_exception(error)

        for _ in range(people):
            name = f"s{seed}n{len(outcomes)}"
            Thread(target=run, args=[name, outcomes.setdefault(name, Future())], daemon=True).start()

    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=shutil.which("chromium"))) as chromium,
    ):
        pages = [chromium.new_context(reduced_motion="reduce").new_page() for _ in range(BROWSERS)]
        browsers = [Visitor(page, f"{network.url}/s/study", f"{n:024x}", "keyboard") for n, page in enumerate(pages, 1)]

        def play():
            for browser in browsers:
                browser.respond(rng.randrange(3))

        for browser in browsers:
            browser.start_task()
        for fault in faults:
            enough = len(network.answered) + rng.randrange(2, 8 * WAVE)
            arrive(WAVE)
            play()
            wait_for(lambda enough=enough: len(network.answered) >= enough, 60)
            with getattr(site, fault)():
                refused = network.statuses[503]
                play()
                if fault in ("disk_full", "postgres_restarted"):  # it lasts until the server has had to refuse
                    wait_for(lambda refused=refused: network.statuses[503] > refused, 60)
        arrive(WAVE + TOO_MANY)
        play()
        play()
        for page in pages:
            page.set_default_timeout(90_000)
        codes = {browser.id: browser.code() for browser in browsers}
    codes |= {name: outcome.result(180) for name, outcome in outcomes.items()}
    for straggler in network.stragglers:
        straggler.join()
    return codes
