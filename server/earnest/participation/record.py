"""What a person did, read from the log against their plan."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from earnest.store import events, participants, studies
from earnest.store.database import Connection
from earnest.store.events import Event
from earnest.store.participants import COMPLETE, FAILED_QUIZ, PARTIAL, SCREENED_OUT, PageLoad, Participant
from earnest.study.model import Step, Study
from earnest.task import Answer


@dataclass
class StepRun:
    step: Step
    schedule: Any
    answers: dict[int, Answer] = field(default_factory=dict)
    """The answer that counts for each trial, in the order of the trials."""
    sources: dict[int, Event] = field(default_factory=dict)
    quiz_results: list[bool] = field(default_factory=list)
    break_ends: list[int] = field(default_factory=list)

    @property
    def done(self) -> bool:
        return self.step.task.is_done(self.schedule, self.answers)

    @property
    def failed_quiz(self) -> bool:
        tries = self.step.settings.quiz_tries
        return self.quiz_results[:tries] == [False] * tries

    def gaps(self) -> dict[int, int]:
        """For each trial but the first, the time since the previous answer or the end of a break."""
        times = [self.sources[trial].at for trial in self.answers]
        return {
            trial: now - max([before, *(end for end in self.break_ends if end <= now)])
            for trial, before, now in zip(list(self.answers)[1:], times, times[1:], strict=False)
        }

    def bonus(self) -> int:
        terms = self.step.bonus
        return terms.earned(self.step.task.points(self.schedule, self.answers)) if terms else 0

    def take(self, event: Event) -> None:
        if event.kind == "quiz":
            self.quiz_results.append(json.loads(event.data).get("passed") is True)
        elif event.kind == "screen" and json.loads(event.data).get("screen") == "break":
            self.break_ends.append(event.at)
        elif event.kind == "trial" and event.trial is not None and event.trial not in self.answers:
            try:
                answer = self.step.task.answer_model.model_validate_json(event.data)
            except ValidationError:
                return
            if self.step.task.accepts(self.schedule, event.trial, answer):
                self.answers[event.trial], self.sources[event.trial] = answer, event


@dataclass
class Record:
    person: Participant
    study: Study
    runs: list[StepRun]
    events: list[Event]
    """Up to the finish, in the order of their commits."""
    loads: list[PageLoad] = field(default_factory=list)

    def outcome(self) -> str:
        """The status that the stored events call for."""
        for run in self.runs:
            if run.failed_quiz:
                return FAILED_QUIZ
            if not run.done:
                return PARTIAL
            if run.step.task.screens_out(run.schedule, run.answers):
                return SCREENED_OUT
        return COMPLETE


def read_records(connection: Connection, people: Sequence[Participant]) -> list[Record]:
    ids = [person.id for person in people]
    plans, logs = participants.schedules(connection, ids), events.read(connection, ids)
    records = {
        person.id: _replay(person, studies.frozen(connection, person.version), plans[person.id], logs[person.id])
        for person in people
    }
    for load in participants.loads(connection, ids):
        records[load.participant_id].loads.append(load)
    return list(records.values())


def _replay(person: Participant, study: Study, plan: str, log: list[Event]) -> Record:
    steps = {step.name: step for step in study.steps_by_condition[person.condition]}
    runs = {name: StepRun(steps[name], schedule) for name, schedule in json.loads(plan).items()}
    if person.sealed_at_event is not None:
        log = [event for event in log if event.id <= person.sealed_at_event]
    for event in log:
        if event.step in runs:
            runs[event.step].take(event)
    for run in runs.values():
        run.answers = dict(sorted(run.answers.items()))
    return Record(person, study, list(runs.values()), log)
