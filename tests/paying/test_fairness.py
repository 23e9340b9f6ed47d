import pytest

from earnest.store import prolific
from support.commands import earnest
from support.paying import CODE, TASK, Market

BANK = '{ item = "moon_commute", accept = ["Never"] }', '{ item = "pet_dinosaur", accept = ["Never"] }'
INSTRUCTED = '{ item = "choose", accept = ["Never"] }', '{ item = "select", accept = ["Never"] }'
OWN = '{ text = "Fear of hats", accept = ["Never"] }', '{ text = "Fear of soup", accept = ["Never"] }'
FOUR, FIVE = '["Never", "Seldom", "Often", "Always"]', '["Never", "Seldom", "At times", "Often", "Always"]'


def market_with(lab, fake, checks, options=FOUR):
    (lab.folder / "study" / "instruments").mkdir(parents=True)
    (lab.folder / "study" / "instruments" / "own.toml").write_text(f'title = "Own"\nitems = 4\noptions = {options}\n')
    (lab.folder / "study" / "instruments" / "own.txt").write_text("How often?\n\n1. A\n2. B\n3. C\n4. D\n")
    survey = f'[[steps]]\ntask = "survey"\ninstrument = "own"\nchecks = [{", ".join(checks)}]\n'
    return Market(lab, fake, steps=survey + TASK)


@pytest.mark.parametrize(
    ("checks", "options", "seconds", "allowed"),
    [
        (BANK, FOUR, 600, True),
        (BANK, FIVE, 600, False),
        (OWN, FOUR, 600, False),
        (INSTRUCTED, FIVE, 600, True),
        (INSTRUCTED[:1], FOUR, 600, False),
        (INSTRUCTED[:1], FOUR, 200, True),
    ],
)
def test_rejection_is_offered_only_on_prolifics_grounds(sqlite_lab, fake_prolific, checks, options, seconds, allowed):
    market = market_with(sqlite_lab, fake_prolific, checks, options)
    person = market.finisher(careless=True, seconds=seconds)
    market.prolific("reject", person.pseudonym, "--yes", fails=not allowed)
    assert person.status == ("REJECTED" if allowed else "AWAITING REVIEW")
    assert ["you answered “Always”" in message for message in person.messages] == [True] * allowed
    assert market.statuses("base") == ["withheld" if allowed else "due"]


def test_nobody_is_rejected_unless_a_person_confirms_it(sqlite_lab, fake_prolific):
    market = market_with(sqlite_lab, fake_prolific, BANK)
    person = market.finisher(careless=True)
    assert "earnest prolific reject" in market.pay()
    assert "would be sent this" in market.prolific("reject", person.pseudonym, fails=True)
    market.pay("--send")
    assert (person.status, person.messages) == ("APPROVED", [])


def test_only_three_sds_below_the_mean_is_too_fast(sqlite_lab, fake_prolific):
    market = market_with(sqlite_lab, fake_prolific, OWN)
    for number in range(13):
        market.finisher(seconds=590 + number)
    quick, hasty = market.finisher(careless=True, seconds=500), market.finisher(careless=True, seconds=40)
    market.prolific("reject", quick.pseudonym, "--yes", fails=True)
    assert "finished in 40 seconds" in market.prolific("reject", hasty.pseudonym, "--yes")


def test_returns_are_asked_once_and_only_of_people_who_did_not_finish(sqlite_market):
    market, finisher = sqlite_market, sqlite_market.finisher()
    stranger = market.fake.start(market.study_id)
    market.fake.submit(stranger, CODE)
    assert stranger.id in market.pay("--send")
    assert "owed their pay" in market.prolific("request-return", finisher.pseudonym, fails=True)
    market.prolific("request-return", stranger.id), market.prolific("request-return", stranger.id)
    assert (stranger.status, len(stranger.messages), finisher.messages) == ("AWAITING REVIEW", 1, [])


def test_check_warns_when_the_real_median_takes_pay_below_the_minimum(market):
    def check():
        market.synced()
        return earnest("check", market.lab.folder / "study", "--database", market.lab.location)

    for seconds in (800, 900, 900, 1200, 1200):
        market.finisher(seconds=seconds)
    assert "Warning" not in check()  # exactly £6 an hour
    market.finisher(seconds=1200), market.finisher(seconds=9000)
    assert "£4.50 an hour, below Prolific's minimum of £6.00. Each person needs £0.50 more" in check()
    with market.lab.database.read() as connection:
        assert prolific.median_seconds(connection, "study", 8) is None
