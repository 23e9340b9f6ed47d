from threading import Thread

from werkzeug.serving import make_server

from support.accounts import signed_in_page
from support.fuzzing import FILES

LOADS = """source => new Promise(done => document.head.append(Object.assign(
    document.createElement("script"), {src: source, onload: () => done(true), onerror: () => done(false)})))"""


def test_the_dashboard_runs_its_own_scripts_and_none_that_a_study_brought(sqlite_lab, chromium):
    study = sqlite_lab.publish('[[steps]]\ntask = "custom"', files=FILES | {"experiment/other.js": ""})
    server = make_server("127.0.0.1", 0, sqlite_lab.app, threaded=True)
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    page = signed_in_page(chromium, url := f"http://127.0.0.1:{server.port}", sqlite_lab)
    brought = f"/files/{study.version}/experiment/other.js"
    assert page.context.request.get(url + brought).ok
    assert [page.evaluate(LOADS, source) for source in ("/static/any/vendor/jspsych.js", brought)] == [True, False]
    page.context.close()
    server.shutdown()
