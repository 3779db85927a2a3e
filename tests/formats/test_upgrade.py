"""A home that the first release's own code wrote, and left with work of every kind waiting."""

import io
import json
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.bots import SlackPerson
from tests.support.harness import Rosemary, wait_until
from tests.support.mind import Mind, proposed
from tests.support.standins.model import ModelStandIn, Use, read_question
from tests.support.standins.slack import SlackStandIn

pytestmark = [pytest.mark.e2e, pytest.mark.slow]

RELEASE = "339d1fc"
ROOT = Path(__file__).parents[2]
JOB = "I work at Globex"
RUN_QUEUED_TASKS = """
import json, pydoc, time, time_machine
from django_q.models import OrmQ, Schedule
queued = [row.task["func"] for row in OrmQ.objects.all()]
with time_machine.travel(time.time() + 3600):  # Learning waits for a lull.
    for path in queued:
        pydoc.locate(path)()
scheduled = {row.func: callable(pydoc.locate(row.func)) for row in Schedule.objects.all()}
print(json.dumps({"queued": queued, "scheduled": scheduled}))
"""


def unpack_release(folder):
    try:
        command = ["git", "-C", ROOT, "archive", "--format=zip", RELEASE]
        archive = subprocess.run(command, capture_output=True, check=True).stdout
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip(f"this copy lacks the git history with {RELEASE}")
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
    return folder


def sql(rosemary, statement):
    with closing(sqlite3.connect(rosemary.home / "db.sqlite3", timeout=30)) as database, database:
        return database.execute(statement).fetchall()


def leave_work_waiting(old, slack, mind, ada):
    """Use the old bot as a person would, and return the two posts that ask for an answer."""

    def say(text, expected, reply="OK."):
        mind.chat = lambda _: reply
        return slack.answer(slack.dm(ada.user, text), expected)

    def save(name, steps):
        say(f"Save this as my {name}", "Saved", Use("save_workflow", name=name, steps=steps))

    with old.serve(role="worker") as worker:  # It writes the schedules.
        worker.wait_for("Jobs: ready")
    with old.serve(role="bots") as bots:  # With no worker, the jobs stay queued.
        bots.wait_for("Slack: ready")
        say(JOB, "OK.")
        say("memory remember The vault code is marmalade", "Remembered")
        say("Remind me in 1 hour to stretch", "remind you")
        say("Remind me every hour to drink", "remind you")
        save("poem", "1. Write a poem")
        save("toast", "1. Approve: Begin?\n2. Write a toast")
        say("memory run poem in 1 hour", "run “poem”")
        run = say("memory run toast", "Begin?")
        confirmation = say("Forget the vault code", "Shall I", Use("forget", about="vault code"))

        say("Remind me in 2 hours to feed the cat", "remind you")
        sent = len(slack.called("chat.postMessage"))
        slack.fail("chat.postMessage", times=100)
        last = "SELECT id FROM bot_errand WHERE kind = 'reminders' ORDER BY due DESC LIMIT 1"
        sql(old, f"UPDATE bot_errand SET due = datetime('now') WHERE id = ({last})")
        wait_until(lambda: "Reminder:" in str(slack.called("chat.postMessage")[sent:]))
    slack.reset()
    assert not [text for text in ada.shown() if "Reminder:" in text]
    return run, confirmation


def let_time_pass(old):
    """Make the reminders due, and end the wait before a post's next delivery."""
    past = "datetime('now', '-1 minute')"
    sql(old, f"UPDATE bot_errand SET due = {past} WHERE kind = 'reminders'")
    sql(old, f"UPDATE bot_errand SET leased_until = {past}")


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgrade")
    home, source = folder / "home", unpack_release(folder / "release")
    with SlackStandIn() as slack, ModelStandIn() as model:
        model.reply = mind = Mind(model)
        env = slack.env | model.env | {"DATABASE_URL": None, "ROSEMARY_RATE_LIMIT": 0}
        manage = [sys.executable, source / "manage.py"]
        old = Rosemary(home, env | {"PYTHONPATH": source}, migrated=False, command=manage)
        ada = SlackPerson(slack)
        run, confirmation = leave_work_waiting(old, slack, mind, ada)
        assert sql(old, "SELECT name FROM django_migrations WHERE app = 'bot'") == [
            ("0001_initial",)
        ]
        assert not mind.asked
        let_time_pass(old)

        # Before any server starts, as that would queue and schedule everything afresh.
        mind.reflect = lambda _: [proposed(JOB, JOB)]
        today = Rosemary(home, env, command=[sys.executable, ROOT / "manage.py"])
        printed = today.run("shell", "--command", RUN_QUEUED_TASKS).stdout
        tasks = json.loads(printed.splitlines()[-1])
        facts = "".join(path.read_text() for path in home.glob("memory/users/*/semantic/*.md"))

        mind.chat = lambda body: f"Wrote a {read_question(body).split()[2]}."
        with today.serve() as server:
            server.wait_for("Slack: ready")
            yield SimpleNamespace(
                slack=slack, ada=ada, run=run, confirmation=confirmation, tasks=tasks, facts=facts
            )
        assert "Traceback" not in server.output


def wait_for_posts(upgraded, words):
    def shown():
        return [post.text for post in list(upgraded.slack.posts) if not post.deleted]

    return wait_until(lambda: [text for text in shown() if words in text], explain=shown)


def command(upgraded, line):
    """Return the private reply. A reminder that is due may come before it."""
    slack, user = upgraded.slack, upgraded.ada.user
    before = len(slack.posts)
    slack.command(user, slack.dm_channel(user), line)
    return wait_until(lambda: [post for post in slack.posts[before:] if post.only_for])[0].text


def test_its_queued_tasks_run_its_jobs_and_its_schedules_name_functions(upgraded):
    assert set(upgraded.tasks["queued"]) == {"bot.jobs.runner.run_due"}
    assert JOB in upgraded.facts
    assert list(upgraded.tasks["scheduled"].values()) == [True, True]


def test_what_was_said_is_found(upgraded):
    assert JOB in command(upgraded, "search Globex")


def test_its_reminders_come_once_and_the_repeating_one_stays(upgraded):
    for words in ("stretch", "drink"):
        assert len(wait_for_posts(upgraded, f"Reminder:* {words}")) == 1
    listing = command(upgraded, "remind")
    assert "“drink”, every hour" in listing
    assert "stretch" not in listing


def test_its_undelivered_post_arrives(upgraded):
    assert len(wait_for_posts(upgraded, "Reminder:* feed the cat")) == 1


def test_its_scheduled_workflow_runs(upgraded):
    assert len(wait_for_posts(upgraded, "Wrote a poem.")) == 1


def test_its_waiting_run_goes_on(upgraded):
    upgraded.slack.press(upgraded.ada.user, upgraded.run, "Approve")
    assert len(wait_for_posts(upgraded, "Wrote a toast.")) == 1


def test_its_open_confirmation_is_answered(upgraded):
    assert "marmalade" in command(upgraded, "show")
    done = upgraded.slack.press(upgraded.ada.user, upgraded.confirmation, "Forget")
    assert done.text.startswith("Forgotten")
    assert "marmalade" not in command(upgraded, "show")
