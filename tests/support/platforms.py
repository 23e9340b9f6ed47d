"""Local stand-ins for Sona, Connect and a service that uses MTurk's links."""

import threading
from urllib.parse import urlencode

from flask import Flask, request
from markupsafe import escape
from werkzeug.serving import make_server

CREDIT_TOKEN = "5ec2e7c4ed1770ce"
REPLY = """<WebstudyCreditResponse xmlns="http://schemas.example.org/"><WebstudyCreditResult xmlns:a="urn:a"
xmlns:b="urn:b" xmlns:i="http://www.w3.org/2001/XMLSchema-instance">{}</WebstudyCreditResult></WebstudyCreditResponse>"""
GRANTED = '<a:Errors i:nil="true"/><a:Result><b:credit_status>G</b:credit_status></a:Result>'
REFUSED = '<a:Errors><b:string>Invalid credit_token {}.</b:string></a:Errors><a:Result i:nil="true"/>'


class FakeSites:
    """One server for all three. Under the name localhost it is another site than a study on 127.0.0.1."""

    def __init__(self):
        self.credited, self.submitted, self.sona_is_down = [], [], False
        app = Flask(__name__)
        app.add_url_rule("/services/SonaAPI.svc/WebstudyCredit", view_func=self._credit)
        app.add_url_rule("/mturk/externalSubmit", view_func=self._submit, methods=["POST"])
        app.add_url_rule("/task", view_func=self._frame)
        app.add_url_rule("/", "home", lambda: "<h1>Your studies</h1>")
        app.add_url_rule("/project/<end>", "end", lambda end: f"<h1>Project: {escape(end)}</h1>")
        self._server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://localhost:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def mturk(self):
        return f'[recruiting.mturk]\nsubmit_hosts = ["{self.url}"]\nframe_hosts = []\n'

    def connect(self):
        ends = f'completion_url = "{self.url}/project/complete"\nscreened_out_url = "{self.url}/project/partial"\n'
        return f'[recruiting.connect]\nproject_id = "P1"\n{ends}'

    def sona(self, token=CREDIT_TOKEN):
        return f'[recruiting.sona]\nsite = "{self.url}"\nexperiment_id = 7\ncredit_token = "{token}"\n'

    def task_page(self, link):
        return f"{self.url}/task?{urlencode({'link': link})}"

    def _frame(self):
        allowed = "allow-scripts allow-forms allow-same-origin"
        return f'<iframe sandbox="{allowed}" width="960" height="660" src="{escape(request.args["link"])}"></iframe>'

    def _submit(self):
        self.submitted.append(request.form.to_dict())
        return "<h1>Task submitted</h1>"

    def _credit(self):
        if self.sona_is_down:
            return "<html><p>Back soon", 503
        if (request.args["experiment_id"], request.args["credit_token"]) != ("7", CREDIT_TOKEN):
            return REPLY.format(REFUSED.format(request.args["credit_token"]))
        self.credited.append(request.args["survey_code"])
        return REPLY.format(GRANTED)
