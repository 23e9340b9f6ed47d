"""What must hold afterwards. It is worked out from what went over the network, with none of the product's logic."""

import json
from collections import Counter

from sqlalchemy import text

from support.commands import wait_for


def rows(site, query):
    with site.database.read() as connection:
        return connection.execute(text(query)).all()


def check(site, network, codes):
    wait_for(lambda: not rows(site, "SELECT id FROM participants WHERE changes > scored"), 60)
    people = rows(site, "SELECT * FROM participants")
    stored = rows(site, "SELECT * FROM events ORDER BY id")

    acknowledged = {
        (upload.who, event["load"], event["seq"], json.dumps(event["data"]))
        for upload in network.of("events")
        for event in upload.body["events"]
    }
    kept = Counter((row.participant_id, row.load, row.seq, json.dumps(json.loads(row.data))) for row in stored)
    assert len(acknowledged) > len(people) * site.trials
    assert kept == Counter(acknowledged), "events were lost, altered or doubled"
    assert {person.id: person.n_events for person in people} == Counter(row.participant_id for row in stored)

    admitted = sorted((name, "complete") for name, code in codes.items() if code)
    assert sorted((person.platform_id, person.status) for person in people) == admitted, "someone could not finish"
    assert all(person.included for person in people)
    assert Counter(person.condition for person in people) == dict.fromkeys("ab", site.places), "the quota is wrong"

    offered = {each.who: each.reply["steps"][0] for each in network.of("resume") if each.reply["steps"]}
    choices = {(r.participant_id, r.trial): json.loads(r.data)["choice"] for r in reversed(stored) if r.kind == "trial"}
    earned = {}
    for who, step in offered.items():
        points = sum(rewards[choices[who, trial]] for trial, rewards in enumerate(step["view"]["rewards"], 1))
        earned[who] = points * int(step["bonus"][1])  # a most of £20 goes with 2p a point
    owed = rows(site, "SELECT participant_id, amount FROM ledger")
    assert sorted(map(tuple, owed)) == sorted(earned.items()), "a bonus is wrong"
    names = {person.id: person.platform_id for person in people}
    for each in network.of("finish"):
        told = each.reply["ending"]
        assert (told["bonus"], told["code"]) == (f"£{earned[each.who] / 100:.2f}", codes[names[each.who]])
