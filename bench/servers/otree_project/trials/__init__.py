"""An oTree app that stores each live message as a row. It runs in oTree's environment, not ours."""

import json
from collections.abc import Iterator

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, ExtraModel, Page, models


class C(BaseConstants):
    NAME_IN_URL = "trials"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class Trial(ExtraModel):
    player = models.Link(Player)
    data = models.LongStringField()


def creating_session(subsession: Subsession) -> None:
    # oTree reads the whole group for each message, so groups of one are its best case.
    subsession.set_group_matrix([[player] for player in subsession.get_players()])


class Task(Page):
    @staticmethod
    def live_method(player: Player, data: dict) -> dict:
        Trial.create(player=player, data=json.dumps(data))
        return {player.id_in_group: "stored"}


page_sequence = [Task]


def custom_export(players: list[Player]) -> Iterator[list]:
    """A row for each trial, from one query, which is oTree's best case."""
    codes = {player.id: player.participant.code for player in players}
    names = ["number", "choice", "rt_ms", "device"]
    yield ["participant", *names]
    for trial in Trial.filter():
        data = json.loads(trial.data)
        yield [codes[trial.player_id], *(data[name] for name in names)]
