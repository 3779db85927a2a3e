"""Both bots, killed while a message's run goes on, and stopped until their reminders are late."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.bots import connected, platforms
from tests.support.harness import Rosemary, wait_until
from tests.support.kills import STEPS, kill
from tests.support.standins.model import Use, read_question

LONG_AGO = "2020-01-01 00:00:00"

pytestmark = [pytest.mark.e2e, pytest.mark.slow]


def sql(rosemary, statement):
    with closing(sqlite3.connect(rosemary.home / "db.sqlite3", timeout=30)) as database, database:
        return database.execute(statement).fetchall()


def shown(person, words):
    return [text for text in person.shown() if words in text]


def test_a_kill_repeats_no_finished_step_and_loses_no_reminder(tmp_path):
    with platforms() as world:
        rosemary = Rosemary(tmp_path / "home", world.env | {"DATABASE_URL": None})
        model, people, asked = world.model, world.people().values(), []

        def write(body):
            asked.append(word := read_question(body).split()[1])
            if word == "alpha":
                stalls.append(model.stall())
            return f"Wrote {word}."

        with rosemary.serve(role="bots") as server:
            connected(server)
            for person in people:
                person.say("Remind me in 1 hour to stretch")
                model.reply, stalls = Use("save_workflow", name="poem", steps=STEPS), []
                person.say("Save this as my poem")
                wait_until(lambda person=person: shown(person, "Saved the workflow"))
                model.reply = write
                person.say("run poem")
                wait_until(lambda stalls=stalls: stalls and stalls[0].reached.is_set())
            kill(server)

            # In place of waiting: the leases have run out, and the reminders are overdue.
            sql(rosemary, f"UPDATE bot_errand SET leased_until = '{LONG_AGO}', due = '{LONG_AGO}'")
            server.start()
            for person in people:
                wait_until(lambda person=person: shown(person, "Wrote gamma"))
            pending = "SELECT id FROM bot_errand WHERE state != 'done'"
            wait_until(lambda: not sql(rosemary, pending))

        assert sorted(asked) == sorted(["alpha", "beta", "gamma"] * 2)
        for person in people:
            (result,) = shown(person, "Wrote gamma")
            assert "Wrote alpha.\n\nWrote beta." in result
            (reminder,) = shown(person, "Reminder:")
            assert "This is late" in reminder
        assert world.slack.violations == []
