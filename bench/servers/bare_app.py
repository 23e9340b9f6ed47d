"""The least that Flask can do to store a trial durably: no token, no validation, one insert."""

import json
import os
import sqlite3
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread

import psycopg
from flask import Flask, request

Waiting = SimpleQueue[tuple[list[str], Future[None]]]
Insert = Callable[[list[str]], object]


def connect(database: str) -> Insert:
    if database.startswith("postgresql://"):
        postgres = psycopg.connect(database, autocommit=True)
        return lambda rows: postgres.execute("INSERT INTO trials SELECT unnest(%b::text[])", [rows])
    sqlite = sqlite3.connect(database, check_same_thread=False)
    sqlite.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")

    def insert(rows: list[str]) -> None:
        with sqlite:
            sqlite.execute(f"INSERT INTO trials VALUES {','.join(['(?)'] * len(rows))}", rows)

    return insert


def write(insert: Insert, waiting: Waiting) -> None:
    """Commit together all the requests that arrived during the last commit."""
    while True:
        group = [waiting.get()]
        while not waiting.empty():
            group.append(waiting.get())
        try:
            insert([row for rows, _ in group for row in rows])
        except (sqlite3.Error, psycopg.Error) as error:
            for _, committed in group:
                committed.set_exception(error)
        else:
            for _, committed in group:
                committed.set_result(None)


def create_app() -> Flask:
    app = Flask(__name__)
    waiting: Waiting = SimpleQueue()
    Thread(target=write, args=(connect(os.environ["BENCH_DATABASE"]), waiting), daemon=True).start()

    @app.get("/")
    def ready() -> str:
        return "ok"

    @app.post("/trials")
    def store() -> str:
        committed: Future[None] = Future()
        waiting.put(([json.dumps(trial) for trial in request.get_json()], committed))
        committed.result()
        return "ok"

    return app
