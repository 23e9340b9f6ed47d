"""Adds a test's own study to the running site, and checks its pages with axe."""

from browser.test_accessibility import AXE
from earnest.store import studies
from earnest.store.opening import open_database
from earnest.study.loading import load_study
from support.studies import write_study

FAULTS = """async (options) => {
    const { violations } = await axe.run({ preload: false, iframes: false, resultTypes: ["violations"], ...options });
    const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    const { scrollWidth, clientWidth } = document.documentElement;
    return scrollWidth > clientWidth ? [...faults, "The page scrolls sideways"] : faults;
}"""


def publish(site, name, body, files=None):
    database = open_database(str(site.folder / "earnest.db"))
    studies.publish(database, load_study(write_study(site.folder / name, body, files)))
    database.close()
    return name


def faults(page_or_frame, **options):
    if not page_or_frame.evaluate("'axe' in window"):
        page_or_frame.evaluate(AXE.read_text("utf-8"))
    return page_or_frame.evaluate(FAULTS, options)
