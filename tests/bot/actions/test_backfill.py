"""Backfill on both platforms, through the real SDKs."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from bot.access import budgets, channels
from bot.actions import erasure, forgetting, recall
from bot.actions.backfill import control
from bot.actions.imports.teams import Team
from bot.chat import edits, scheduler
from bot.chat.commands import channel as commands
from bot.core import services
from bot.jobs import runner
from bot.models import Backfill, Channel
from memory.spaces import sessions
from tests.support import exports
from tests.support.callers import Caller
from tests.support.harness import wait_until
from tests.support.pasts import SlackPast, discord_past, use_history
from tests.support.standins.slack import TEAM
from tests.support.talking import edit, in_database

only_slack = pytest.mark.parametrize("past", ["slack"], indirect=True)


@pytest.fixture(params=["slack", "discord"])
def past(request, home, monkeypatch):
    if request.param == "slack":
        opened = nullcontext(SlackPast(request.getfixturevalue("team")))
    else:
        opened = discord_past(monkeypatch)
    with opened as past, use_history(request.param) as past.history:
        assert "backfill 30 days" in past.ada.command("listen on", past.place).text
        yield past


def test_the_past_is_stored_once_and_in_order_whatever_the_slices(past):
    lines = [f"Line {number:03} {'word ' * 40}".strip() for number in range(230)]
    replies = [line.replace("Line", "Reply") for line in lines]
    for line in lines:
        past.write(past.bo, line)
    thread = past.open_thread(past.ada, "Where do we go?")
    for line in replies:
        past.write(past.bo, line, thread)
    reply = past.ada.command("backfill all", past.place)
    assert not reply.private
    assert past.ada.command("backfill all", past.place).problem == "conflict"
    past.run(0.01)
    assert "I am reading" in past.progress()
    Backfill.objects.update(cursor="", read_to_cursor=0)  # As a kill in the first slice leaves it.
    while past.run(0.01).again:
        pass
    stored = sorted([item.text for item in session] for session in past.sessions())
    assert stored == [lines, ["Where do we go?", *replies]]
    assert "I have read all" in past.progress()
    assert "461 messages read, 461 new messages stored" in past.progress()
    assert "Where do we" not in in_database()
    past.backfill()
    assert "461 messages read, 0 new messages stored" in past.progress()


def test_a_thread_keeps_one_session_with_what_is_said_live(past):
    old, known = (past.open_thread(past.ada, text) for text in ("Old opening", "Opening"))
    past.write(past.bo, "Old reply", old)
    id = past.write(past.bo, "Heard live", known)
    past.bo.say("Heard live", past.in_thread(known), addressed=False, id=id)
    past.write(past.bo, "Missed", known)
    past.backfill()
    past.bo.say("Later", past.in_thread(old), addressed=False)
    stored = sorted([item.text for item in session] for session in past.sessions())
    assert stored == [["Old opening", "Old reply", "Later"], ["Opening", "Heard live", "Missed"]]
    if past.place.platform == "discord":
        (item,) = [each[0] for each in past.sessions() if each[0].text == "Old opening"]
        assert (
            sessions.read_title(services.get_catalog(), item.space, item.session) == "Offsite plans"
        )
    assert not past.backfill("undo").private
    assert past.texts() == ["Heard live", "Later"]
    assert "I have removed what backfill stored here: 4 messages" in past.progress()
    past.backfill()
    assert len(past.texts()) == 6
    erasure.erase_channel(past.in_thread(old))
    assert past.texts() == ["Heard live", "Missed", "Opening"]


def test_what_may_not_be_stored_is_left_out(past, home):
    id = past.write(past.ada, "My wombat is Gus, I think")
    past.ada.say("My wombat is Gus", past.place, addressed=False, id=id)
    forgetting.remove([hit.item for hit in recall.search(past.ada.identity, "wombat")])
    past.write(past.bo, "My gerbil is Flo")
    past.bo.command("pause", past.place)
    past.write(past.bo, "My quokka is Max")
    past.write_as_bots("My own llama", "Build failed")
    past.backfill()
    ((item,),) = past.sessions()
    assert (item.role, item.author, item.own_text) == ("tool", "CI", "")
    assert "Build failed" in item.text
    past.bo.command("resume", past.place)
    past.backfill()
    assert past.texts() == [item.text, "My gerbil is Flo"]
    past.write(past.bo, "My axolotl is Kit")
    erasure.erase_person(past.bo.identity, past.bo.identity.person)
    past.backfill()
    assert past.texts() == [item.text]


def test_edits_and_deletions_reach_what_was_backfilled(past, home):
    deleted, edited = (past.write(past.bo, f"I have a {pet}") for pet in ("wombat", "gerbil"))
    past.backfill("30 days")
    edits.apply_deletion(past.place.platform, deleted)
    edit(edited, "I have a llama", past.place.platform)
    past.backfill()
    assert past.texts() == ["I have a llama"]


def test_a_refusal_is_told_and_a_hiccup_is_retried(past):
    past.write(past.bo, "Hello")
    past.refuse()
    past.backfill()
    assert "I could read none" in past.progress()
    sent = []
    for _ in range(2):
        commands.announce_ended(past.place.platform)
        scheduler.tick(past.place.platform, lambda place, _, reply, __: sent.append(reply.text))
    assert ["I could read none" in text for text in sent] == [True]
    past.stumble()
    past.backfill()
    assert "I will try again" in past.progress()
    while past.run().again:
        pass
    assert past.texts() == ["Hello"]


@only_slack
def test_only_a_moderator_of_a_listened_channel_may(past):
    for words in ("", "all", "stop", "undo"):
        assert past.bo.command(f"backfill {words}", past.place).problem == "forbidden"
    for words in ("soon", "0 days", "stop", "undo"):
        assert past.ada.command(f"backfill {words}", past.place).problem == "invalid"
    assert past.ada.command("backfill all").problem == "invalid"
    past.ada.command("listen off", past.place)
    assert past.ada.command("backfill all", past.place).problem == "invalid"
    assert not Backfill.objects.exists()


@only_slack
@pytest.mark.parametrize("command", ["backfill stop", "listen off", "backfill undo"])
def test_what_is_read_is_searchable_at_once_and_a_stop_holds(past, command):
    past.write(past.bo, "The wombat is Gus")
    past.write(past.bo, "The gerbil is Flo", past.open_thread(past.ada, "Pets"))
    past.ada.command("backfill all", past.place)
    held = past.slack.hold("conversations.replies")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(past.run)
        try:
            wait_until(lambda: "1 new message stored" in past.progress())
            assert "Gus" in past.ada.command("search wombat").text
            assert not past.ada.command(command, past.place).problem
        finally:
            held.set()
        running.result()
    if "undo" in command:
        assert past.texts() == []
    else:
        assert past.texts() == ["The wombat is Gus"]
        assert "I stopped before" in past.progress()


@only_slack
def test_a_period_bounds_it_and_an_import_is_merged_with(past, bring):
    slack, channel, ada = past.slack, past.place.channel, past.ada.speaker.id
    bring(exports.slack(TEAM, ada, past.bo.speaker.id, channel), team=Team(TEAM))
    imported, root = past.texts(), "1709280060.000100"
    slack.write(ada, channel, "Who drives?").ts = root
    slack.write(ada, channel, "I do", root).ts = "1709366400.000100"
    slack.write(ada, channel, "Me too", root, at=datetime(2024, 3, 5, tzinfo=UTC))
    slack.write(ada, channel, "Lately", at=timezone.now() - timedelta(days=20))
    slack.write(ada, channel, "<@" + slack.bot + "> memory forget wombat")
    past.backfill("30 days")
    assert past.texts() == sorted([*imported, "Lately"])
    past.backfill()
    assert ["Who drives?", "I do", "Me too"] in [[i.text for i in s] for s in past.sessions()]
    assert past.texts() == sorted([*imported, "Lately", "Me too"])
    past.backfill("undo")
    assert past.texts() == imported


@only_slack
def test_an_undo_leaves_what_a_later_import_holds_too(past, bring):
    slack, channel, ada = past.slack, past.place.channel, past.ada.speaker.id
    slack.write(ada, channel, "Who drives?").ts = "1709280060.000100"
    slack.write(ada, channel, "Lately")
    past.backfill()
    bring(exports.slack(TEAM, ada, past.bo.speaker.id, channel), team=Team(TEAM))
    past.backfill("undo")
    assert ("Who drives?" in past.texts(), "Lately" in past.texts()) == (True, False)


@only_slack
def test_a_gap_is_filled_only_for_the_time_that_was_listened_to(past, team):
    now, other = timezone.now(), team.channel("other", past.ada)
    channels.register(other)
    Channel.objects.filter(listening=True).update(listening_since=now - timedelta(hours=2))
    for hours, text in ((3, "Before listening"), (1, "While away")):
        for place in (past.place, other):
            at = now - timedelta(hours=hours)
            past.slack.write(past.ada.speaker.id, place.channel, text, at=at)
    control.fill_gaps("slack", now - timedelta(hours=5))
    assert Backfill.objects.count() == 1
    past.run()
    assert past.texts() == ["While away"]
    past.backfill()
    past.backfill("undo")
    assert past.texts() == ["While away"]


@only_slack
def test_a_message_deleted_while_its_page_is_on_the_way_is_not_kept(past):
    id = past.write(past.bo, "The wombat is Gus")
    past.ada.command("backfill all", past.place)
    held = past.slack.hold("conversations.history")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(past.run)
        try:
            wait_until(lambda: past.slack.called("conversations.history"))
            edits.apply_deletion("slack", id)
        finally:
            held.set()
        running.result()
    assert past.texts() == []
    assert "1 message read" in past.progress()


@only_slack
def test_the_sites_switches_are_a_moderators_and_are_announced(past):
    page, sent = f"/channels/{channels.get_space(past.place).path}/", []
    ada, bo = Caller(past.ada.identity).browser, Caller(past.bo.identity).browser
    past.write(past.bo, "Hello")
    assert "Read all" not in bo.get(page).text
    assert bo.post(f"{page}switch?name=backfill&words=all").status_code == 403
    assert ada.post(f"{page}switch?name=erase&words=everything").status_code in {400, 422}
    assert ada.post(f"{page}switch?name=backfill&words=all").status_code == 302
    past.run()
    for address in (page, "/channels/"):
        assert "1 new message stored" in bo.get(address).text
    ada.post(f"{page}switch?name=listen&words=off")
    assert not channels.is_listening(past.place)
    scheduler.tick("slack", lambda place, _, reply, __: sent.append((place.channel, reply.text)))
    assert [channel for channel, _ in sent] == [past.place.channel] * 2
    assert "read this channel's past" in sent[0][1]
    assert "stopped listening" in sent[1][1]


def test_new_leaves_a_thread_that_was_only_backfilled(past):
    thread = past.open_thread(past.ada, "Old opening")
    past.write(past.bo, "Old reply", thread)
    past.backfill()
    past.ada.command("new", past.in_thread(thread))
    past.bo.say("Later", past.in_thread(thread), addressed=False)
    assert ["Later"] in [[item.text for item in session] for session in past.sessions()]


@only_slack
def test_the_past_is_learned_from_after_an_estimate_and_within_the_budget(past, mind, monkeypatch):
    def say(words):
        return past.ada.command(f"backfill {words}", past.place)

    assert say("learn").problem == "invalid"
    past.write(past.bo, "Decision: the fair is in May")
    past.write(past.bo, "Kate owns the auth service")
    past.backfill()
    quotes = [{"message": 2, "quote": "Kate owns the auth service"}]
    mind.record = lambda data: [{"kind": "owner", "text": "Kate owns auth", "quotes": quotes}]
    runner.run_all()
    assert "the fair is in May" in past.bo.command("decisions").text
    assert "Learning from 2 messages takes about" in say("learn").text
    assert past.bo.command("backfill learn yes", past.place).problem == "forbidden"
    runner.run_all()
    assert mind.read == mind.asked == []

    monkeypatch.setenv("ROSEMARY_DAILY_TOKENS", str(budgets.count_used_today() * 5 // 4 + 10))
    assert not say("learn yes").private
    runner.run_all()
    assert (len(mind.read), mind.asked) == (1, [])
    assert "Waiting for tomorrow's token budget" in past.progress()
    assert "Kate owns auth" in past.bo.command("decisions").text
    monkeypatch.setenv("ROSEMARY_DAILY_TOKENS", "0")
    runner.run_all()
    assert "Nothing is left" in say("learn").text
    say("undo")
    past.run()
    assert "The record is empty" in past.bo.command("decisions").text
