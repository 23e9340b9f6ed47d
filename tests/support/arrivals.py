"""Small steps that the tests of arrival, quotas and support share."""

from earnest.store import participants
from support.studies import REVERSAL

# Six trials are too few to tell anyone from chance.
TASK = '[[rules]]\nmeasure = "reversal_at_chance"\naction = "ignore"\n' + REVERSAL + "quiz_tries = 2\n"
SCREENER = '[[steps]]\ntask = "survey"\ninstrument = "unease"\nscreen_out = [{ item = 1, answers = ["Never"] }]\n'


def page(lab, query):
    visitor = lab.visitor(query)
    return visitor.client.get(visitor.link)


def refused(lab, query):
    """The problem that a link's page shows, in place of a ticket."""
    reply = page(lab, query)
    assert reply.status_code in (400, 403)
    assert "ticket" not in reply.text
    (problem,) = (
        key for key, words in lab.study.words["problems"].items() if f">{words.get('heading')}<" in reply.text
    )
    return problem


def records(lab):
    with lab.database.read() as connection:
        return participants.of_study(connection, lab.study.name, "live")


def in_browser(lab, query, browser):
    """Enters from the browser with this one-letter name."""
    visitor = lab.visitor(query)
    visitor.token = visitor.call("enter", {"ticket": visitor.open()["ticket"], "browser": browser * 32}).json["token"]
    return visitor.resume()


def answer_screener(visitor, fits=True):
    items = [{"option": int(fits), "ms": 900 * number} for number in range(1, 8)]
    visitor.send(visitor.event("unease", 1, {"ms": 20_000, "items": items}))
    return visitor


def fail_quiz(visitor):
    visitor.send(*(visitor.event("reversal", data={"passed": False}, kind="quiz") for _ in range(2)))
    return visitor
