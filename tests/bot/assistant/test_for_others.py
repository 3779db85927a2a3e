"""Digests, and reminders for other people and for channels."""

from datetime import UTC, datetime
from unittest.mock import Mock

import pytest

from bot.access.directory import Unreachable
from bot.actions import forgetting, recall
from bot.assistant.for_others import wording
from bot.assistant.for_others.wording import DigestRequest, ReminderRequest
from bot.assistant.scheduled.outbox import Undeliverable
from bot.events import Speaker
from bot.models import Identity, ScheduledItem
from bot.platforms.slack.directory import SlackDirectory
from tests.support.scripts import press
from tests.support.talking import in_database, on_disk

BO, BO_LI = Speaker("slack", "U1", "Bo"), Speaker("slack", "U2", "Bo Li")
NOW = datetime(2027, 3, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Remind @Bo Li at 5 to ask @Bo", ReminderRequest("at 5 to ask @Bo", [BO_LI])),
        ("please remind me and @Bo, at 5: go", ReminderRequest(", at 5: go", [BO], True)),
        ("remind @Bo, @Bo Li to go at 5", ReminderRequest("to go at 5", [BO, BO_LI])),
        ("remind @Bo and @devs to go at 5", ReminderRequest("and @devs to go at 5")),
        ("remind Cy to go at 5", ReminderRequest("Cy to go at 5")),
        (
            "Could you remind the team about it at 5?",
            ReminderRequest("about it at 5", channel="here"),
        ),
        ("remind everyone in #eng at 5 to go", ReminderRequest("at 5 to go", channel="#eng")),
        ("remind #eng to go", ReminderRequest("to go", channel="#eng")),
        (
            "Every Friday at 4pm, please remind the team to vote",
            ReminderRequest("Every Friday at 4pm to vote", channel="here"),
        ),
        ("tomorrow at 9 remind @Bo to go", ReminderRequest("tomorrow at 9 to go", [BO])),
        ("tomorrow at 9 remind Cy to go", ReminderRequest("Cy to go")),
        ("ping @Bo at 5pm about lunch", ReminderRequest("at 5pm about lunch", [BO])),
        ("pls remind @Bo at 5pm to go", ReminderRequest("at 5pm to go", [BO])),
        ("make a reminder for @Bo at 5pm to go", ReminderRequest("at 5pm to go", [BO])),
        ("ping @Bo about lunch", None),
        ("tomorrow at 9 remind me to tell @Bo", None),
        ("Tomorrow I must remind @Bo to go", None),
        ("remind me to tell @Bo at 5", None),
        ("remind tomorrow to tell the team", None),
        ("Remind Friday at 9 to rest", None),
        ("remind us what we decided on Friday", None),
        ("remind the team about our policy", None),
        (
            "Post a digest of #eng here every weekday at 9.",
            DigestRequest("every weekday at 9", ["#eng"], "here"),
        ),
        (
            "Every Friday at 5pm, send me a summary of #eng and #ops-2",
            DigestRequest("Every Friday at 5pm", ["#eng", "#ops-2"], ""),
        ),
        (
            "can you post a daily digest of this channel in #leads at 8?",
            DigestRequest("every day at 8", ["here"], "#leads"),
        ),
        ("post a digest here tomorrow at 9", DigestRequest("tomorrow at 9", [], "here")),
        (
            "Post a recap of the last week in #eng every Monday",
            DigestRequest("every Monday", ["#eng"], "here"),
        ),
        ("Give me a summary of #eng on Friday", None),
        ("Give me a summary of each chapter", None),
        ("Give me a summary of #eng for each day of last week", None),
        ("Why did you post a digest every day?", None),
    ],
)
def test_whom_a_request_is_for(text, meant):
    assert wording.parse_message(text, [BO, BO_LI], NOW) == meant


@pytest.fixture
def sent(later):
    """Move the clock on, and return who got what: a channel's id or an account, and the reply."""

    def move(**span):
        posts = []
        later(lambda place, to, reply, _: posts.append((place.channel or to, reply)), **span)
        return posts

    return move


def remind(sender, receiver, words, place=None):
    text = f"Remind @{receiver.speaker.name} {words}"
    return sender.say(text, place, mentioned=(receiver.speaker,))


def test_a_reminder_goes_to_whoever_is_mentioned_and_makes_them_no_account(ada, bo, general, sent):
    assert remind(ada, bo, "in 1 hour to *file* it", general).text.startswith(
        "I'll remind Bo by DM"
    )
    assert "for Bo, on" in ada.command("remind").text
    assert "*file*" not in in_database()
    ((to, reply),) = sent(hours=1, seconds=1)
    assert (to, reply.text.splitlines()[0]) == (
        bo.speaker.id,
        r"**Reminder from Ada:** \*file\* it",
    )
    assert not Identity.objects.filter(account=to).exists()
    assert not ScheduledItem.objects.exists()


def test_words_that_name_nobody_else_still_remind_the_asker(ada, general, sent):
    assert "can't tell who" in ada.say("Remind Bo in 1 hour to file it", general).text
    assert "can't tell who" in ada.command("remind @devs in 1 hour to file it", general).text
    assert "in the channel" in ada.say("Remind the team in 1 hour to file it").text
    for words in ("the team lunch in 1 hour", "Dentist in 1 hour", "off to bed in 1 hour"):
        ada.command(f"remind {words}", general)
    remind(ada, ada, "in 1 hour to rest")
    assert [to for to, _ in sent(hours=2)] == [ada.speaker.id] * 4


def test_the_receiver_stops_one_reminder_one_sender_or_everyone(team, ada, bo, general, sent):
    cy = team.person("Cy")
    remind(ada, bo, "every day to file it")
    ((_, first),) = sent(days=1)
    assert press(cy, first, "Stop this one").problem == "not_found"
    assert "From Ada, every day" in bo.say("Stop reminding me!").text
    press(bo, first, "Stop this one")
    assert sent(days=1) == []

    remind(ada, bo, "every day to file it")
    press(bo, first, "No more from Ada")
    remind(cy, bo, "in 1 hour to eat")
    posts = {to: reply.text for to, reply in sent(days=1)}
    assert "to eat" not in posts[ada.speaker.id]
    assert "was not sent, and is cancelled" in posts[ada.speaker.id]
    assert "from Cy" in posts[bo.speaker.id]
    assert "doesn't take reminders" in remind(ada, bo, "in 1 hour to file it").text

    bo.command("remind off")
    assert "doesn't take reminders" in remind(cy, bo, "in 1 hour to eat").text
    assert "no reminders from other people" in bo.command("remind").text
    bo.command("remind on")
    assert remind(ada, bo, "in 1 hour to file it").buttons


def test_nobody_is_pestered_or_reached_from_outside_the_team(team, ada, bo, general, sent):
    guest, outsider = team.person("Gil", guest=True), team.person("Oz", outsider=True)
    assert "only for a member" in remind(guest, bo, "in 1 hour to go", general).text
    assert "only for a member" in remind(ada, outsider, "in 1 hour to go").text
    assert "once a day at most" in remind(ada, bo, "every 2 hours to go").text
    for _ in range(5):
        remind(ada, bo, "in 1 minute to go")
    assert "5 reminders waiting" in remind(ada, bo, "in 1 minute to go").text
    assert len(sent(minutes=2)) == 5
    assert "in a day" in remind(ada, bo, "in 1 minute to go").text
    sent(hours=5)
    assert remind(ada, bo, "in 1 minute to go").buttons


def test_the_sender_hears_of_a_closed_dm_and_can_take_the_words_back(home, ada, bo, later):
    got = []

    def send(place, to, reply, _):
        if to == bo.speaker.id:
            raise Undeliverable
        got.append(reply.text)

    remind(ada, bo, "in 1 hour to go")
    later(send, hours=2)
    assert ["could not be delivered" in text for text in got] == [True]
    remind(ada, bo, "in 1 hour to feed the quokka")
    ada.command("erase everything")
    assert later(hours=2) == []
    assert not on_disk(home, "quokka")


def test_anyone_reminds_their_channel_once_and_a_moderator_repeatedly(team, ada, bo, general, sent):
    ops = team.channel("ops", ada, bo)
    ada.say("Hello", ops)
    assert "Only a moderator" in bo.say("Remind the team every day to stand", general).text
    assert "Only a moderator" in bo.say("Remind #ops in 1 hour to stand", general).text
    assert "once an hour" in ada.say("Remind us every 20 minutes to stand", general).text
    bo.say("Remind the team in 1 hour to stand up", general)
    assert "“stand up”, by Bo" in ada.command("remind", general).text
    assert ada.command("remind #ops every day to sit").private
    posts = dict(sent(days=1))
    assert posts[general.channel].text == "**Reminder from Bo:** stand up"
    assert press(bo, posts[ops.channel], "Stop", ops).problem == "forbidden"
    press(team.person("Boss", admin=True), posts[ops.channel], "Stop", ops)
    assert sent(days=2) == []


def test_a_digest_has_what_is_new_and_a_quiet_day_has_none(ada, bo, general, eng, sent):
    asking = "Post a digest of #eng and #general here every day"
    assert "Only a moderator" in bo.say(asking, eng).text
    ada.say("Hello", general, at=NOW.replace(year=2020))
    confirmed = ada.say(asking, general)
    assert "I'll post a digest of #eng, #general here every day" in confirmed.text
    assert "I don't listen in #general" in confirmed.notes[0]
    bo.say("We decided on Postgres", eng, addressed=False)
    ((to, digest),) = sent(days=1)
    assert (to, digest.text.startswith("**Digest of")) == (general.channel, True)
    assert "“We decided on Postgres” ([Bo," in digest.text
    assert "Post a digest" not in digest.text
    assert sent(days=1) == []
    bo.say("Who has the key?", eng, addressed=False)
    ((_, digest),) = sent(days=1)
    assert ("the key" in digest.text, "Postgres" in digest.text) == (True, False)
    assert "the key" in bo.say("Post a digest of #eng here", general).text
    press(ada, ada.say("Stop the #eng digest", general), "Cancel 1")
    assert sent(days=1) == []


def test_a_digest_is_checked_at_each_posting_and_loses_nothing_to_an_outage(
    team, ada, bo, general, eng, sent, monkeypatch
):
    board = team.channel("board", ada, private=True)
    ada.command("listen on", board)
    assert "No channel of that name" in ada.say("Post a digest of #board here daily", general).text
    assert ada.say("Send me a digest of #board every day", general).private
    ada.command("catchup #eng here every day", general)
    ada.say("We decided on Globex", board, addressed=False)
    bo.say("We decided on Postgres", eng, addressed=False)
    with monkeypatch.context() as down:
        down.setattr(SlackDirectory, "moderates", Mock(side_effect=Unreachable))
        assert [(to, "Globex" in r.text) for to, r in sent(days=1)] == [(ada.speaker.id, True)]
    assert [(to, "Postgres" in r.text) for to, r in sent(minutes=1)] == [(general.channel, True)]

    bo.say("We decided on Redis", eng, addressed=False)
    team.slack.channels[eng.channel]["is_private"] = True
    team.refresh()
    assert [(to, "leaves out" in r.text) for to, r in sent(days=1)] == [(ada.speaker.id, True)]
    assert sent(days=1) == []
    team.slack.channels[eng.channel]["is_private"] = False
    team.slack.channels[general.channel]["creator"] = bo.speaker.id
    team.refresh()
    assert [(to, "moderator" in r.text) for to, r in sent(days=1)] == [(ada.speaker.id, True)]


def test_the_model_writes_a_digest_with_links_and_forgetting_reaches_one_that_waits(
    home, ada, bo, general, eng, sent, later, model_server
):
    ada.command("instructions Write in French", general)
    ada.command("catchup #eng here every day", general)
    bo.say("We decided on Postgres", eng, addressed=False, link="https://chat.example/pg")
    model_server.reply = "- Postgres, dit Bo [1]"
    ((_, digest),) = sent(days=1)
    assert digest.text.endswith("- Postgres, dit Bo [(1)](https://chat.example/pg)")
    assert "Write in French" in model_server.prompts()[-1]

    bo.say("Morning all", eng, addressed=False)
    bo.say("Who owns the billing cron?", eng, addressed=False)
    model_server.reply = "- Billing is solved [1]"
    assert "“Who owns the billing cron?”" in sent(days=1)[0][1].text
    bo.say("Who owns the billing cron?", eng, addressed=False)
    model_server.reply = "**Open**\n- Billing [1]\n- Cy has found out who owns it"
    assert "found out" not in sent(days=1)[0][1].text

    bo.say("We decided on the quokka", eng, addressed=False)
    model_server.reply = "- The quokka [1]"
    later(Mock(side_effect=OSError), days=1)
    forgetting.remove([recall.search(bo.identity, "quokka")[0].item])
    assert sent(hours=1) == []
    assert not on_disk(home / "memory", "quokka")


@pytest.mark.parametrize("whom", ["me", "us"])
@pytest.mark.parametrize("written", [False, True], ids=["before it is written", "after"])
def test_a_digest_waits_while_the_platform_does_not_say_who_reads_its_channel(
    ada, bo, general, eng, sent, later, monkeypatch, whom, written
):
    ada.say(f"Send {whom} a digest of #eng in 1 hour", general)
    bo.say("We decided on Postgres", eng, addressed=False)
    if written:
        later(Mock(side_effect=OSError), hours=2)

    with monkeypatch.context() as down:
        down.setattr(SlackDirectory, "get_readers", Mock(side_effect=Unreachable))
        assert sent(hours=2) == []

    assert ["Postgres" in reply.text for _, reply in sent(hours=1)] == [True]
