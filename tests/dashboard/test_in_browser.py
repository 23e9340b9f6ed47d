import re
import shutil
from contextlib import closing

from playwright.sync_api import expect, sync_playwright

from support.commands import kill, serving

PATIENCE = {"timeout": 30_000}


def test_the_page_keeps_itself_current(sqlite_lab, failing):
    """The visitors write to the server's database from this process; its own scorer and dashboard do the rest."""
    lab = sqlite_lab
    lab.publish()
    with (
        serving(lab.folder / "study", database=lab.location) as server,
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=shutil.which("chromium"))) as browser,
    ):
        page, complaints, loads = browser.new_page(), [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("load", lambda _: loads.append(page.url))
        page.goto(re.search(r"Dashboard sign-in: (\S+)", server.log.read_text())[1])
        expect(page.get_by_text("Ready for your first participant")).to_be_visible()
        page.get_by_text(f"{server.url}/s/study", exact=True).click()

        visitor = lab.entered()
        expect(page.locator("#count-active")).to_have_text("1", **PATIENCE)
        assert page.evaluate("getSelection().toString()").strip() == f"{server.url}/s/study"
        first_person = page.locator(".entries a").element_handle()
        first_person.focus()

        lab.entered()
        visitor.play("unease", person=failing)
        expect(page.locator(".entries tr").last).to_contain_text("Failed 1 of the attention checks.", **PATIENCE)
        assert first_person.evaluate("link => link === document.activeElement")
        assert (loads, complaints) == ([f"{server.url}/admin/studies/study"], [])

        page.context.clear_cookies()
        expect(page.get_by_text("Your session has ended")).to_be_visible(**PATIENCE)
        kill(server)
        expect(page.get_by_text("The server cannot be reached")).to_be_visible(**PATIENCE)
        expect(page.locator("#count-active")).to_have_text("2")
