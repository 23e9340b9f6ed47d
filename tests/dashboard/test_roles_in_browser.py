"""Real Chromium, a real server and its real background jobs."""

import shutil
import subprocess
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect, sync_playwright

from support.accounts import PASSWORD, signed_in_page, with_password
from support.commands import serving
from support.lab import Lab
from support.studies import REVERSAL, write_study

PATIENCE_MS = 90_000


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roles")
    lab = Lab(folder, str(folder / "earnest.db"))
    lab.publish()
    lab.entered("id=their-own-id").play().finish()
    with (
        serving(folder / "study", database=lab.location) as server,
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=shutil.which("chromium"))) as browser,
    ):
        yield lab, server.url, browser
    lab.database.close()


@pytest.mark.parametrize(
    ("role", "pays", "kind", "tabs"),
    [
        ("viewer", False, "public", set()),
        ("researcher", False, "csv", {"Settings"}),
        ("admin", True, "platform-ids", {"Settings", "Log", "Payments", "Support"}),
    ],
)
def test_each_role_signs_in_and_downloads(site, role, pays, kind, tabs):
    lab, url, browser = site
    with_password(lab, f"{role}@example.org", role, pays)
    with browser.new_page(viewport={"width": 390, "height": 760}) as page:
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"{url}/admin/studies/study/downloads")
        page.get_by_label("Email address or name").fill(f"{role}@example.org")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.locator(f"#{kind}").get_by_role("button", name="Prepare").click()
        page.locator(f"#{kind} :is(.made, .note)").wait_for()
        assert "Made just now" in page.locator(f"#{kind}").inner_text()
        with page.expect_download() as download:
            page.locator(f"#{kind}").get_by_role("link", name="Download").click()
        assert set(page.locator(".tabs a").all_inner_texts()) & {"Settings", "Log", "Payments", "Support"} == tabs
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        file = Path(download.value.path())
        if pays:
            assert "their-own-id" in file.read_text()
            return
        with ZipFile(file) as archive:
            assert not any(b"their-own-id" in archive.read(name) for name in archive.namelist())
            assert (b"started_at" in archive.read("all/participants.csv")) == (kind == "csv")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_pages_r_example_fetches_the_data(site, tmp_path):
    lab, url, browser = site
    with signed_in_page(browser, url, lab, "researcher") as page:
        page.goto(f"{url}/admin/studies/study/tokens")
        page.get_by_label("What it is for").fill("Analysis")
        page.get_by_role("button", name="Make a token").click()
        (tmp_path / ".Renviron").write_text(page.locator("#new-token .copyable").inner_text() + "\n")
        (tmp_path / "fetch.R").write_text(page.locator("#example .copyable").inner_text() + "\ncat(names(d))\n")
    run = subprocess.run(["Rscript", "fetch.R"], cwd=tmp_path, capture_output=True, text=True)
    assert "reversal" in run.stdout.split(), run.stderr


def test_a_study_is_uploaded_opened_and_paused_under_a_reader(site, tmp_path):
    lab, url, browser = site
    file = shutil.make_archive(tmp_path / "pilot", "zip", write_study(tmp_path / "pilot", REVERSAL))
    with signed_in_page(browser, url, lab) as page, browser.new_page() as participant:
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"{url}/admin/studies")
        page.get_by_role("link", name="Add a study").click()
        page.get_by_label("as a zip").set_input_files(file)
        page.get_by_role("button", name="Check and upload").click()
        page.get_by_role("link", name="Go to its settings").click()
        participant.goto(f"{url}/s/pilot")
        expect(participant.get_by_role("heading", name="This study is not open")).to_be_visible()
        page.get_by_role("button", name="Open", exact=True).click()
        participant.reload()
        page.get_by_role("button", name="Pause").click()
        expect(page.get_by_text("The study is paused.")).to_be_visible()
        participant.locator("#agree").click()
        expect(participant.get_by_role("heading", name="This study is paused")).to_be_visible(timeout=PATIENCE_MS)
