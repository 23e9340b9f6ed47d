"""Finishers of known kinds, and what each part of the product says about them."""

import re
from html import unescape

from earnest.simulation.people import Person
from earnest.store import participants

STUDY = "/admin/studies/study"


def finisher(lab, seed="careful", *, fails=False, query=""):
    """Their pseudonym. One who fails always picks the last option."""
    person = Person(str(seed), careless=fails)
    if fails:
        person.kind, person.guess = "random", lambda options: options - 1
    visitor = lab.entered(query).play(person=person)
    visitor.finish()
    return pseudonym(lab, visitor)


def pseudonym(lab, visitor):
    with lab.database.read() as connection:
        return participants.get(connection, lab.credentials.read_token(visitor.token).participant_id).pseudonym


def decide(client, who, decision, why="Looked at it", **more):
    return client.submit(f"{STUDY}/people/{who}/decide", decision=decision, why=why, **more)


def undo(client, who):
    entry = re.search(r'name="entry" value="(\d+)"', client.get(f"{STUDY}/people/{who}").text)[1]
    return client.submit(f"{STUDY}/people/{who}/undo", entry=entry)


def included(lab):
    """Who is in the clean data, once the scorer has caught up."""
    lab.scorer.work()
    with lab.database.read() as connection:
        return {person.pseudonym for person in participants.of_study(connection, "study", "live") if person.included}


def words(html):
    return " ".join(unescape(re.sub(r"<.*?>", " ", html, flags=re.DOTALL)).split())


def report(export):
    return words((export.folder / "report.html").read_text())


def numbers(html):
    """The whole numbers on a page, by the ids of their elements."""
    return {name: int(number) for name, number in re.findall(r'id="([\w-]+)">(\d+)<', html)}
