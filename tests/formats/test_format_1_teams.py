"""A home in format 1 with all that a team adds to it. Never change the folder `1-teams`."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.kept_homes import serve_kept_home
from tests.support.standins.slack import SlackStandIn

pytestmark = [pytest.mark.e2e, pytest.mark.slow]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with SlackStandIn() as slack:
        ada, bo = slack.user("Ada", id="U0ADA", admin=True), slack.user("Bo", id="U0BO")
        slack.channel("eng", [ada, bo], id="C0ENG")
        slack.channel("ops", [ada, bo], id="C0OPS")
        slack.channel("leads", [bo], id="C0LEADS", private=True)
        home = tmp_path_factory.mktemp("teams") / "home"
        with serve_kept_home("1-teams", home, slack.env) as site:
            yield site


def search(site, words):
    return site.call("/memory/search", {"query": words, "kinds": ["message"]})["results"]


def list_messages(site):
    sessions = site.call("/sessions")["sessions"]
    return [
        m for each in sessions for m in site.call(f"/sessions/{each['id']}/messages")["messages"]
    ]


def test_a_backfilled_thread_opens_in_order(site):
    found = search(site, "portal Forgot")[0]
    thread = site.call(f"/memory/conversations/{found['id']}")
    assert thread["where"] == "#eng"
    assert [each["author"] for each in thread["messages"]] == ["Bo", "Ada", "Bo"]


def test_the_record_keeps_its_history_its_dispute_and_its_audience(site):
    entries = {each["text"]: each for each in site.call("/decisions?history=true")["decisions"]}
    new = "we use DynamoDB for sessions instead of Redis"
    assert {text: each["state"] for text, each in entries.items()} == {
        "we use Redis for sessions": "replaced",
        new: "disputed",
        "Bo renews the certificate": "open",
    }
    assert [each["text"] for each in entries[new]["objections"]] == ["Only from March"]
    assert "the bonus pool is frozen" in site.rosemary.stored()


def test_repeats_keep_their_rules_and_their_zone(site):
    assert {each["text"]: each["repeat"] for each in site.call("/reminders")["reminders"]} == {
        "A digest of #eng": "every weekday at 09:00",
        "water the ferns": "every Monday and Thursday at 09:00",
        "file the report": "every Friday at 10:00",
    }


def test_a_removed_reply_is_marked_and_another_goes_with_what_it_used(site):
    assert [each["content"] for each in list_messages(site) if each.get("removed")] == [""]
    (said,) = [each for each in list_messages(site) if each["content"].startswith("My locker")]
    site.call("/memory/forget", {"id": said["id"]})
    assert "aquarium" not in str(list_messages(site))


def test_the_rows_that_no_file_holds_are_there(site):
    with closing(sqlite3.connect(site.rosemary.home / "db.sqlite3")) as database:
        for table in ("backfill", "feedback", "heardquestion", "liveuse", "mute"):
            assert database.execute(f"SELECT count(*) FROM bot_{table}").fetchone() == (1,)
        switches = "SELECT name FROM bot_channel WHERE listening AND answering"
        assert database.execute(switches).fetchall() == [("eng",)]
