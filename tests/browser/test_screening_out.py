from playwright.sync_api import expect

from browser.driver import Visitor
from support.commands import earnest, export, serving
from support.studies import REVERSAL, SURVEY, write_study

GATED = SURVEY + 'screen_out = [{ scale = "unease", above = 6 }]\n' + REVERSAL


def test_screening_out_ends_the_run_for_good_and_lets_others_through(tmp_path, chromium):
    study, database = write_study(tmp_path / "gated", GATED), tmp_path / "earnest.db"
    with serving(study, database=database) as server:
        for name, answer, sentence in (
            ("anxious", "Every day", "not a match"),
            ("calm", "Never", "Instructions, 1 of"),
        ):
            with chromium.new_context() as context:
                person = Visitor(context.new_page(), f"{server.url}/s/gated", name, "mouse")
                person.begin()
                for radio in person.page.get_by_role("radio", name=answer).all():
                    radio.check()
                person.page.locator("#stage .actions button").first.click()
                person.sees(sentence)
                person.page.reload()
                person.sees(sentence)
                expect(person.page.locator("#code")).to_have_count(0)
        earnest(
            "simulate", study, "--url", server.url, "-n", 12, "--careless", 0.8, "--seed", 1, "--database", database
        )

    assert export(study, database, tmp_path / "live")["participants"]["status"].tolist() == ["screened_out", "partial"]
    people = export(study, database, tmp_path / "out", "--mode", "simulated")["participants"]
    assert (people["status"] == "screened_out").tolist() == (people["unease"] > 6).tolist()
    assert set(people["status"]) == {"screened_out", "complete"}
