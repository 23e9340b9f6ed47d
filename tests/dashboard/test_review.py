import re

from earnest.simulation.people import Person
from earnest.store import participants
from earnest.tables.reading import read_table
from support.commands import earnest
from support.paying import TASK
from support.reviewing import STUDY, decide, finisher, numbers, pseudonym, words
from support.studies import SURVEY

QUEUE = f"{STUDY}/review"
TEXT = '[[steps]]\ntask = "text"\n'
FLAG_ALL = '[[rules]]\nmeasure = "reloads"\nbelow = 1\n'


def shown(reply):
    return re.search(r"<h1>(\w+)</h1>", reply.text)[1]


def writer(lab, text, query=""):
    visitor = lab.entered(query)
    visitor.send(visitor.event("text", 1, {"text": text, "rt_ms": 9000}))
    visitor.finish()
    return pseudonym(lab, visitor)


def test_the_queue_goes_from_the_most_urgent_to_none(lab, signed_in):
    lab.publish(SURVEY + TASK + FLAG_ALL + '[[rules]]\nmeasure = "script_errors"\nabove = 0\n')
    client = signed_in(lab)
    assert "Nobody is waiting" in client.get(QUEUE).text
    plain, twin, out = finisher(lab), lab.entered().play(), finisher(lab, fails=True)
    troubled = lab.entered().play()
    troubled.send(troubled.event("unease", kind="error"))
    with lab.database.write() as connection:
        participants.amend(connection, [lab.credentials.read_token(twin.token).participant_id], duplicate=1)
    troubled.finish(), twin.finish(), lab.entered(), lab.scorer.work()
    twin, troubled = pseudonym(lab, twin), pseudonym(lab, troubled)

    first = client.get(QUEUE)
    assert numbers(first.text) == {"pile-review": 3, "pile-excluded": 1, "pile-decided": 0}
    assert [shown(first), *(shown(client.get(f"{QUEUE}?after={who}")) for who in (twin, troubled, plain))] == [
        *(twin, troubled, plain, twin)
    ]
    after = decide(client, twin, "exclude", pile="review")
    assert shown(after) == troubled
    assert f'at={twin}" aria-keyshortcuts="ArrowLeft"' in after.text
    decide(client, plain, "include", pile="review")
    assert "All done" in decide(client, troubled, "include", pile="review").text
    assert shown(client.get(QUEUE)) == out
    lab.scorer.work()
    assert numbers(client.get(STUDY).text)["count-review"] == 0
    for rest in ("?pile=x", "?at=%00", "?at=p0", "?decided=p0"):
        assert client.get(QUEUE + rest).status_code == 404


def test_the_evidence_is_this_person_against_the_finishers(sqlite_lab, signed_in, failing):
    lab = sqlite_lab
    lab.publish(SURVEY + TASK)
    for seed in range(5):
        finisher(lab, seed)
    visitor = lab.entered().play("unease", person=failing)
    visitor.send(visitor.event("reversal", kind="screen", page={"hidden_ms": 7_200_000}, after_ms=7_300_000))
    visitor.resume().play("reversal").finish()
    lab.scorer.work()
    page = signed_in(lab).get(f"{STUDY}/people/{pseudonym(lab, visitor)}").text
    assert len(set(re.findall(r'<circle cy="([\d.]+)"', page))) == 1  # a straight line
    assert (
        page.count('<g class="item failed"'),
        page.count('<g class="item "'),
        page.count('<path class="usual"'),
    ) == (1, 7, 8)
    assert len(re.search(r'class="band" points="(.*?)"', page)[1].split()) == 2 * 6
    for told in ("Check failed. Feeling tired", "Away from the page 2 h", "Reloaded 1", "Answers 13"):
        assert told in words(page)


def test_every_kind_of_step_is_drawn_finished_or_not(sqlite_lab, signed_in):
    lab = sqlite_lab
    kinds = "".join(f'[[steps]]\ntask = "{task}"\n' for task in ("text", "beads", "iat", "dots", "two_step"))
    lab.publish('[[steps]]\ntask = "survey"\ninstrument = "demographics"\n' + kinds)
    people = finisher(lab), pseudonym(lab, lab.entered().play("demographics")), pseudonym(lab, lab.entered())
    lab.scorer.work()
    pages = [signed_in(lab).get(f"{STUDY}/people/{who}").text for who in people]
    assert [page.count('class="plot"') for page in pages] == [4, 0, 0]
    assert [page.count('class="answers"') for page in pages] == [1, 1, 0]


def test_blind_pages_are_the_same_whatever_the_condition_and_scores(sqlite_lab, signed_in):
    lab = sqlite_lab
    rules = '[[rules]]\nmeasure = "unease"\nbelow = 99\n[screening]\nblind_review = true\n'
    survey = '[[steps]]\ntask = "survey"\ninstrument = "unease"\n'
    lab.publish('conditions = ["calmed", "stressed"]\n' + survey + TEXT + 'only = ["stressed"]\n' + TASK + rules)
    people = []
    for option in (0, 3):
        person = Person("steady", careless=True)
        person.kind, person.guess = "random", lambda options, option=option: min(option, options - 1)
        visitor = lab.entered().play(*["unease"], person=person)
        visitor.play(*[name for name in visitor.steps if name != "unease"], person=Person("other", careless=False))
        visitor.finish()
        people.append(pseudonym(lab, visitor))
    lab.scorer.work()
    client = signed_in(lab)
    pages = [client.get(f"{STUDY}/people/{who}").text for who in people]
    assert len({tuple(re.findall(r'<circle cy="([\d.]+)"', page)) for page in pages}) == 1
    for page in pages:
        assert page.count("<circle") == 7
        assert "A flag that blind review hides" in page
        for telling in ("calmed", "stressed", "Never", "unease was", "reversal_accuracy", "£", "wrote", 'class="plot"'):
            assert telling not in page
    assert "· blind" in decide(client, people[0], "include").text
    listed = client.get(f"{STUDY}/people").text
    assert [telling for telling in ("stressed", "unease was", "£", "of 3 steps") if telling in listed] == []


def test_typed_text_stays_text_and_is_kept_from_viewers(lab, signed_in):
    lab.publish(TEXT)
    who = writer(lab, "=<script>x</script>\0 my ID is Secret-ID-1", "id=secret-id-1")
    researcher, viewer = signed_in(lab, "researcher"), signed_in(lab, "viewer")
    page = decide(researcher, who, "exclude", "<img src=x> is odd").text
    assert "=&lt;script&gt;x&lt;/script&gt;\ufffd my ID is [platform ID]" in page
    assert "&lt;img src=x&gt; is odd" in page
    page = viewer.get(f"{STUDY}/people/{who}").text
    assert "Excluded on review" in page
    assert not any(hidden in page for hidden in ("my ID", "is odd", "/decide"))
    assert decide(viewer, who, "include").status_code == 403

    researcher.submit(f"{STUDY}/people/{who}/label", step="text", trial=1, label="invalid")
    assert ",'=<script>x</script>\ufffd my ID is [platform ID],1," in researcher.get(f"{QUEUE}/labels.csv").text
    researcher.submit(f"{STUDY}/people/{who}/label", step="text", trial=1, label="")
    assert who not in researcher.get(f"{QUEUE}/labels.csv").text
    assert researcher.submit(f"{STUDY}/people/{who}/label", step="text", trial=2, label="valid").status_code == 400


def test_the_labels_train_a_model_as_they_are(sqlite_lab, signed_in):
    lab = sqlite_lab
    lab.publish(TEXT)
    texts = [f'- We walked, "{n}" miles\nto the café' if n % 2 else f"@asdf jkl{'x' * n}" for n in range(20)]
    written = {writer(lab, text): text for text in texts}
    client = signed_in(lab)
    reply, token = client.get(f"{QUEUE}?pile=text"), client.csrf_token()
    for _ in texts:
        label = "valid" if "café" in written[who := shown(reply)] else "invalid"
        form = {"csrf_token": token, "step": "text", "trial": 1, "label": label, "pile": "text"}
        reply = client.post(f"{STUDY}/people/{who}/label", data=form, follow_redirects=True)
    assert "10 valid, 10 invalid" in reply.text
    (file := lab.folder / "labels.csv").write_bytes(client.get(f"{QUEUE}/labels.csv").data)
    assert sorted(read_table(file, ["text"]).text("text")) == sorted(texts)
    output = earnest("text", "train", file, "--label", "invalid", "--repeats", 1, "-o", lab.folder / "model.json")
    assert "20 texts, 10 of them invalid" in output
