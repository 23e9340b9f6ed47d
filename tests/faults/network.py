"""A bad network on loopback. It drops, repeats and reorders calls, and notes all that the server has promised."""

import json
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from threading import Thread, Timer
from typing import NamedTuple

import httpx

MISHAPS = ("request lost", "reply lost", "repeated", "overtaken")
SHARE_OF_EACH = 0.04
OWN_HEADERS = ("connection", "content-length", "content-encoding", "transfer-encoding", "date", "server")


class Answered(NamedTuple):
    call: str
    who: int | None
    body: dict
    reply: dict


class Network(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream, seed):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream, self.rng, self.url = upstream, Random(seed), f"http://127.0.0.1:{self.server_port}"
        self.answered, self.mishaps, self.statuses, self.stragglers = [], Counter(), Counter(), []
        self._resumed = set()

    def mishap(self, path, token):
        if path == "/api/resume" and token not in self._resumed:  # too few for chance to be trusted with them
            self._resumed.add(token)
            return self.rng.choice(MISHAPS[2:])
        chances = [SHARE_OF_EACH] * len(MISHAPS)
        return self.rng.choices([*MISHAPS, None], [*chances, 1 - sum(chances)])[0] if "/api/" in path else None

    def deliver(self, method, path, headers, body):
        try:
            reply = self.upstream.request(method, path, headers=headers, content=body)
        except httpx.TransportError:
            return None
        self.statuses[reply.status_code] += 1
        if path.startswith("/api/") and reply.status_code == 200:
            who = headers.get("authorization", "").removeprefix("Bearer").partition(".")[0].strip()
            self.answered.append(Answered(path[5:], int(who) if who else None, json.loads(body), reply.json()))
        return reply

    def of(self, call):
        return [each for each in self.answered if each.call == call]

    def handle_error(self, request, client_address):
        """Browsers hang up as they please."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        network, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value.strip() for name, value in self.headers.items()}
        headers = {name: value for name, value in headers.items() if name not in (*OWN_HEADERS, "host")}
        request = self.command, self.path, headers, body
        network.mishaps[mishap := network.mishap(self.path, headers.get("authorization"))] += 1
        if mishap == "overtaken":
            (late := Timer(network.rng.uniform(0.05, 0.6), network.deliver, request)).start()
            network.stragglers.append(late)
        reply = None if mishap in ("request lost", "overtaken") else network.deliver(*request)
        if mishap == "repeated":
            network.deliver(*request)
        if reply is not None and mishap != "reply lost":
            self.send_response(reply.status_code)
            for name, value in reply.headers.items():
                if name not in OWN_HEADERS:
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(reply.content)))
            self.end_headers()
            self.wfile.write(reply.content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def bad_network(url, seed, verify=True):
    with (
        httpx.Client(base_url=url, verify=verify, timeout=30, trust_env=False) as upstream,
        Network(upstream, seed) as network,
    ):
        Thread(target=network.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield network
        finally:
            network.shutdown()
