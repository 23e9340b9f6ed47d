"""The process beside the server: it scores, watches for alerts, prepares downloads and grants credits."""

import time
from collections.abc import Callable
from threading import Thread

from earnest.background import watcher
from earnest.background.companion import accompany
from earnest.background.credits import grant_forever
from earnest.background.jobs import keep_working
from earnest.background.scorer import PEOPLE_PER_PASS, Scorer, log
from earnest.store.database import StoreError
from earnest.store.opening import open_database

REST_SECONDS, LONGEST_REST_SECONDS = 0.25, 0.6


def _repeat(job: Callable[[], int]) -> None:
    while True:
        try:
            started = time.thread_time()
            if job() < PEOPLE_PER_PASS:
                # A pass costs nearly the same for one person as for many, so busy times take fewer, larger ones.
                time.sleep(min(REST_SECONDS + 10 * (time.thread_time() - started), LONGEST_REST_SECONDS))
        except Exception as error:
            log.error("Scoring is paused. %s", error, exc_info=not isinstance(error, StoreError))
            time.sleep(2)


if __name__ == "__main__":
    database = open_database(accompany())
    scorer = Scorer(database)
    Thread(target=grant_forever, args=[database], daemon=True).start()
    Thread(target=keep_working, args=[database], daemon=True).start()
    Thread(target=watcher.Watcher(database).watch_forever, daemon=True).start()
    Thread(target=watcher.send_forever, args=[database], daemon=True).start()
    # Apart, so that comparing a large sample again never delays a newcomer's flags.
    Thread(target=_repeat, args=[scorer.refresh_samples], daemon=True).start()
    _repeat(scorer.score_and_show_life)
