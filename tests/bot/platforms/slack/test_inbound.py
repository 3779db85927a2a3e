"""Events, and the check after downtime, through the real SDK and the core in this process."""

import asyncio

import pytest

from bot.access import platforms
from bot.access.directory import Unreachable
from bot.actions import forgetting, receipts
from bot.chat import edits, leases
from bot.jobs import runner
from bot.platforms.slack import api
from bot.platforms.slack.inbound import Inbound
from bot.platforms.slack.outlet import Chat
from bot.platforms.slack.translation import Translator
from bot.platforms.slack.workspace import Workspace
from memory.errors import StoreError
from tests.support.standins.slack import BOT


def start():
    """Return the adapter as a restart makes it, with no names cached."""
    return Inbound(Translator(Workspace(api.make_web_client())), Chat("xoxb-stand-in"))


def id_of(post):
    return f"{post.channel}:{post.ts}"


def recheck(post):
    asyncio.run(start().recheck(id_of(post), ""))


def text_of(post):
    item = receipts.find_item("slack", id_of(post))
    return item and item.text


@pytest.fixture
def slack(standin, home, model_server, monkeypatch):
    """A workspace whose message events are handled before its methods return, unless `away`."""

    def deliver(event, attempt=0):
        if not standin.away and event["type"] in {"message", "app_mention"}:
            asyncio.run(inbound.handle_message(event))

    inbound, standin.away, model_server.reply = start(), False, "Noted."
    monkeypatch.setattr(standin, "event", deliver)
    monkeypatch.setattr(leases, "_start_renewing", lambda: None)  # It would outlive the database.
    yield standin
    platforms.set_directory("slack", None)
    platforms.set_history("slack", None)
    assert standin.violations == []


@pytest.fixture
def stored(home):
    return lambda: "".join(path.read_text() for path in home.rglob("*.md"))


def test_only_a_clear_answer_deletes(slack, ada, general):
    told = slack.mention(ada, general, "The mascot is Dingo")
    for error in ("channel_not_found", "not_in_channel", "internal_error", "ratelimited"):
        slack.fail("conversations.replies", error)
        with pytest.raises(Unreachable):
            recheck(told)
    slack.empty_pages = 100
    for check in (start().recheck, start().replay):
        with pytest.raises(Unreachable):
            asyncio.run(check(id_of(told), ""))
    slack.empty_pages = 1
    recheck(told)
    assert text_of(told) == "The mascot is Dingo"


def test_a_deleted_reply_and_a_deleted_opening_go_after_downtime(slack, ada, general):
    root = slack.mention(ada, general, "The mascot is Dingo")
    reply = slack.mention(ada, general, "The motto is Onward", root.ts)
    recheck(reply)
    assert text_of(reply) == "The motto is Onward"
    slack.away = True
    for post in (reply, root):
        slack.delete(post)
        recheck(post)
        assert text_of(post) is None


def test_a_restart_leaves_mentions_alone_unless_they_were_edited(slack, ada, bo, later):
    told = slack.dm(ada, f"<@{bo}> owns payroll")
    slack.edit(told, f"<@{bo}> owns billing")
    slack.away = True
    slack.change_user(bo, profile={"display_name": "Robert"})
    later(days=5), runner.daily_round()
    recheck(told)
    assert text_of(told) == "@bo owns billing"

    cy = slack.user("cy")
    slack.edit(told, f"<@{cy}> owns billing")
    slack.fail("users.info", times=2)
    with pytest.raises(Unreachable):
        recheck(told)
    assert text_of(told) == "@bo owns billing"
    recheck(told)
    slack.change_user(cy, profile={"display_name": "Cyril"})
    recheck(told)
    assert text_of(told) == "@cy owns billing"


def test_an_edit_that_could_not_be_saved_is_followed_after_a_restart(slack, ada, monkeypatch):
    def fail(*_):
        raise StoreError("The disk is full.")

    told = slack.dm(ada, "The mascot is Dingo")
    with monkeypatch.context() as full:
        full.setattr(forgetting, "rewrite", fail)
        full.setattr(edits, "_edited", {})  # What the process held is lost with it.
        slack.edit(told, "The mascot is Emu")
    assert text_of(told) == "The mascot is Dingo"
    recheck(told)
    assert text_of(told) == "The mascot is Emu"


@pytest.mark.parametrize("away", [False, True])
@pytest.mark.parametrize("how", ["tombstone", "edit"])
def test_a_removed_file_is_forgotten_and_its_message_is_not(slack, stored, ada, away, how):
    told = slack.share(ada, slack.dm_channel(ada), "Read this", "a.txt", b"I keep axolotls")
    recheck(told)
    assert "axolotls" in stored()
    slack.away = away
    if how == "edit":
        slack.edit(told, told.text, files=[])
    else:
        slack.delete_file(told)
    if away:
        recheck(told)
    assert "axolotls" not in stored()
    assert text_of(told) == "Read this"


def test_a_mention_added_by_an_edit_is_answered_once(slack, ada, general):
    asked = slack.say(ada, general, "When is lunch?")
    slack.edit(asked, f"<@{BOT}> When is lunch?")
    slack.edit(asked, "When is tea?"), slack.edit(asked, f"<@{BOT}> When is tea?")
    answers = [post for post in slack.since(asked) if not post.only_for]
    assert [(post.thread, post.text[:6]) for post in answers] == [(asked.ts, "Noted.")]
