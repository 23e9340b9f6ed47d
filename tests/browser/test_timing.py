"""Stored times against an observer of the page's frames. Keys carry chosen timestamps, so load cannot move them."""

import pytest

from browser.own_study import publish

FRAME_MS = 1000 / 60
# Notes each frame at which something comes into view or leaves it. A ResizeObserver runs after all of a frame's
# callbacks and before its paint, so this sees just what is painted.
WATCH = """(selector) => {
    window.seen = { changes: [], frames: [] };
    const probe = document.body.appendChild(document.createElement("div"));
    new ResizeObserver(() => {
        const showing = Boolean(document.querySelector(selector)?.checkVisibility({ visibilityProperty: true }));
        if (showing !== (seen.changes.length % 2 === 1)) seen.changes.push(seen.frames.at(-1));
    }).observe(probe);
    requestAnimationFrame(function tick(time) {
        probe.style.width = `${seen.frames.push(time) % 2}px`;
        requestAnimationFrame(tick);
    });
}"""
CHANGES = """(count) => new Promise((resolve, reject) => {
    setTimeout(reject, 15000, new Error("The screen did not change"));
    (function look() { seen.changes.length === count ? resolve() : setTimeout(look, 5); })();
})"""
STALL = """() => requestAnimationFrame(function wait() {
    if (seen.changes.length % 2 === 0) return requestAnimationFrame(wait);
    for (const start = performance.now(); performance.now() - start < 500; );
})"""


def press_after(person, delay_ms, key):
    """A real key press, stamped `delay_ms` after the last change that the observer saw, and sent no sooner."""
    due = person.page.evaluate("seen.changes.at(-1)") + delay_ms
    person.page.evaluate("(due) => new Promise((go) => setTimeout(go, due + 2 - performance.now()))", due)
    stamp = person.page.evaluate("performance.timeOrigin") + due
    session = person.page.context.new_cdp_session(person.page)
    for kind in ("keyDown", "keyUp"):
        session.send("Input.dispatchKeyEvent", {"type": kind, "key": key, "timestamp": stamp / 1000})


def test_the_iat_times_the_first_key_and_the_right_key_from_the_stimulus(visit, site):
    person = visit(publish(site, "timed_iat", '[[steps]]\ntask = "iat"\npause_ms = 100'))
    person.begin()
    person.read_instructions()
    person.page.evaluate(WATCH, ".iat-item > *")
    person.respond(0, (" ",))
    delays = [(120, 120), (60, 310), (200, 201)]
    for at, (first, right) in enumerate(delays):
        person.page.evaluate(CHANGES, 2 * at + 1)
        side = person.step("iat")["view"]["trials"][at]["side"]
        if first < right:
            press_after(person, first, "ei"[1 - side])
        press_after(person, right, "ei"[side])

    for event, sent in zip(site.events(person.id, "trial", at_least=3), delays, strict=True):
        assert (event["data"]["first_key_ms"], event["data"]["latency_ms"]) == pytest.approx(sent, abs=FRAME_MS / 2)


def test_dots_store_how_long_they_really_showed_and_time_the_choice_from_their_end(visit, site):
    person = visit(publish(site, "timed_dots", '[[steps]]\ntask = "dots"\nfixation_ms = 100\nfeedback_ms = 0'))
    person.begin()
    person.read_instructions()
    person.page.evaluate(WATCH, "button canvas")
    person.press("Start")
    delays = [40, 250, 130]
    for trial, delay in enumerate(delays, 1):
        person.page.evaluate(CHANGES, 2 * trial)
        if trial == 2:
            person.page.evaluate(STALL)
        press_after(person, delay, "w")

    stored = [event["data"] for event in site.events(person.id, "trial", at_least=3)]
    changes, frames = person.page.evaluate("[seen.changes, seen.frames]")
    for data, delay, onset, offset in zip(stored, delays, changes[::2], changes[1::2], strict=False):
        assert data["rt_ms"] == pytest.approx(delay, abs=FRAME_MS / 2)
        assert data["shown_ms"] == pytest.approx(offset - onset, abs=0.2)
        # Whatever frames were dropped, the dots neither go early nor outstay the first frames past their time.
        assert data["shown_ms"] > 300 - 3 * FRAME_MS - 1
        assert sum(onset + 300 + 1 < frame < offset for frame in frames) <= 1
    assert stored[2]["shown_ms"] > 450, "a stalled page is reported as it was"
