"""People who talk to the core in this process, on teams that the stand-ins describe."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass, replace

from django.db import connection

from bot.access import people, platforms
from bot.chat import commands, edits, pipeline
from bot.events import LOCAL, Incoming, Place, Reply, Speaker, Trigger
from bot.platforms.slack.directory import SlackDirectory
from tests.support.places import holding
from tests.support.standins.slack import TEAM, SlackStandIn

_ids = itertools.count(1)


@dataclass(frozen=True)
class Talker:
    speaker: Speaker

    @classmethod
    def local(cls, name):
        return cls(Speaker(LOCAL, name, name))

    @property
    def dm(self):
        return Place(self.speaker.platform)

    @property
    def identity(self):
        return people.identify(self.speaker)

    def message(self, text, place=None, addressed=True, **fields):
        fields.setdefault("trigger", Trigger.DIRECT if addressed else Trigger.OVERHEARD)
        id = f"m{next(_ids)}"
        fields = {"id": id, "link": f"https://chat.example/{id}", **fields}
        return Incoming(self.speaker, place or self.dm, text, **fields)

    def say(self, text, place=None, **fields):
        return deliver(self.message(text, place, **fields))

    def command(self, line, place=None):
        return commands.run(self.speaker, place or self.dm, line)

    def renamed(self, name):
        return Talker(replace(self.speaker, name=name))


def deliver(incoming):
    """The reply to a message, or None."""
    replies = [update for update in pipeline.respond(incoming) if isinstance(update, Reply)]
    assert len(replies) <= 1
    return replies[0] if replies else None


def edit(id, text, platform="slack", **fields):
    """Tell the core that a message now reads so."""
    now = Incoming(Speaker(platform, "", ""), Place(platform), text, id, **fields)
    edits.apply_edit(platform, id, now)


def on_disk(home, words):
    """The files under the home that hold the words, in any case."""
    return holding(home, words.lower())


def in_database():
    """Every row of every table, as text."""
    with connection.cursor() as cursor:
        rows = []
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            rows += cursor.fetchall()
    return "\n".join(map(str, rows))


class Team:
    """A Slack workspace, seen through the real SDK."""

    def __init__(self, slack):
        self.slack = slack

    def person(self, name, **details):
        return Talker(Speaker("slack", self.slack.user(name, **details), name, TEAM))

    def channel(self, name, *members, **details):
        """Its first member moderates it."""
        id = self.slack.channel(name, [each.speaker.id for each in members], **details)
        self.refresh()
        return Place("slack", TEAM, id, name=name)

    def refresh(self):
        """Forget what was cached, as a minute's wait would."""
        self.slack.reset()
        platforms.set_directory("slack", SlackDirectory())


@contextmanager
def use_slack(monkeypatch):
    """Start an empty workspace, and point this process at it."""
    with SlackStandIn() as slack:
        for name, value in slack.env.items():
            monkeypatch.setenv(name, value)
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
            monkeypatch.delenv(name, raising=False)
        yield slack


@contextmanager
def slack_team(monkeypatch):
    with use_slack(monkeypatch) as slack:
        monkeypatch.setenv("ROSEMARY_LIVE_CONTEXT", "off")  # A talker's messages aren't on Slack.
        team = Team(slack)
        team.refresh()
        try:
            yield team
        finally:
            platforms.set_directory("slack", None)
