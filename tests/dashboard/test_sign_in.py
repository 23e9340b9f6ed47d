import re
import time

import pytest
from itsdangerous import TimestampSigner

from earnest.participation.credentials import Credentials
from earnest.web.dashboard.signing_in import LINK_SECONDS, SESSION_SECONDS, sign_in_link
from support.commands import earnest

PAGE = "/admin/studies/study"


@pytest.fixture
def lab(sqlite_lab):
    sqlite_lab.publish()
    return sqlite_lab


def let_pass(monkeypatch, seconds):
    monkeypatch.setattr(TimestampSigner, "get_timestamp", lambda _: int(time.time()) + seconds)


@pytest.mark.parametrize("headers", [{}, {"HX-Request": "true"}])
def test_every_route_refuses_a_stranger(lab, headers):
    lab.entered()
    values = {"name": "study", "pseudonym": lab.export()["participants"]["participant"][0], "file": "export.zip"}
    rules = [rule for rule in lab.app.url_map.iter_rules() if rule.rule.startswith("/admin")]
    guarded = [rule for rule in rules if rule.endpoint != "accounts.sign_in"]
    assert len(guarded) >= 6
    for rule in guarded:
        _, path = rule.build({name: values[name] for name in rule.arguments})
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            reply = lab.app.test_client().open(path, method=method, headers=headers)
            assert reply.status_code == 401, path
            assert "earnest sign-in" in reply.text
            assert "A test" not in reply.text
            assert values["pseudonym"] not in reply.text


def test_the_printed_link_signs_in_and_leaves_the_address_bar(lab):
    printed = earnest("sign-in", "--url", "http://localhost/", "--database", lab.location)
    reply = lab.app.test_client().get(printed.removeprefix("Dashboard sign-in: ").strip(), follow_redirects=True)
    assert (reply.status_code, reply.request.url) == (200, f"http://localhost{PAGE}")


@pytest.mark.parametrize("token", ["", "owner", "é%00..", sign_in_link("", Credentials("other")).partition("=")[2]])
def test_a_forged_link_is_refused(lab, token):
    client = lab.app.test_client()
    assert client.get(f"/admin/sign-in?token={token}").status_code == 403
    assert client.get(PAGE).status_code == 401


def test_a_link_expires(lab, monkeypatch):
    link, client = sign_in_link("", lab.database), lab.app.test_client()
    let_pass(monkeypatch, LINK_SECONDS + 5)
    assert client.get(link).status_code == 403
    assert client.get(PAGE).status_code == 401


def test_a_session_expires_even_while_in_use(lab, signed_in, monkeypatch):
    client = signed_in(lab)
    client.get(PAGE)
    let_pass(monkeypatch, SESSION_SECONDS - 60)
    assert client.get(PAGE, headers={"HX-Request": "true"}).status_code == 200
    let_pass(monkeypatch, SESSION_SECONDS + 60)
    assert client.get(PAGE).status_code == 401


@pytest.mark.parametrize(
    ("url", "headers", "secure"),
    [("http://a", {}, False), ("https://a", {}, True), ("http://a", {"X-Forwarded-Proto": "https"}, True)],
)
def test_the_cookie_is_guarded(lab, url, headers, secure):
    cookie = lab.app.test_client().get(sign_in_link(url, lab.database), headers=headers).headers["Set-Cookie"]
    attributes = set(cookie.split("; "))
    assert {"HttpOnly", "SameSite=Lax", "Path=/admin"} <= attributes
    assert ("Secure" in attributes) == secure


def test_signing_out_takes_the_form_token(lab, signed_in):
    client = signed_in(lab)
    token = re.search(r'name="csrf_token" value="(.*?)"', client.get(PAGE).text)[1]
    assert client.post("/admin/sign-out").status_code == 400
    assert client.get(PAGE).status_code == 200
    assert client.post("/admin/sign-out", data={"csrf_token": token}).status_code == 303
    assert client.get(PAGE).status_code == 401


def test_participants_get_no_cookie(lab):
    visitor = lab.entered()
    for reply in (visitor.client.get(visitor.link), visitor.call("resume", {"device": {}})):
        assert reply.status_code == 200
        assert "Set-Cookie" not in reply.headers
        assert "Cookie" not in reply.vary
