"""The conversation that the bot is called into, read from Slack through the real SDK."""

import asyncio
import io
from dataclasses import replace

import pytest

from bot.actions import erasure, exports, live_reading
from bot.chat import edits, pipeline
from bot.events import Sender, Trigger
from bot.models import LiveUse
from bot.operations import backups
from memory.formats.quotes import Quote, QuoteKind
from tests.bot.platforms.slack.test_inbound import start
from tests.support.callers import Caller
from tests.support.pasts import use_history
from tests.support.standins.model import Use
from tests.support.talking import deliver, in_database, on_disk


class Room:
    def __init__(self, team, history, model, *people):
        self.slack, self.history, self.model = team.slack, history, model
        self.place = team.channel("general", *people)

    def write(self, talker, text, thread="", place=None, **fields):
        channel = (place or self.place).channel
        return self.slack.write(talker.speaker.id, channel, text, thread, **fields)

    def link(self, post):
        return f"https://acme.slack.com/archives/{post.channel}/p{post.ts.replace('.', '')}"

    def read(self, post):
        return self.history.read_linked(self.link(post))

    def say(self, talker, text, thread="", **fields):
        return deliver(self.read(self.write(talker, text, thread, **fields)))

    def ask(self, talker, text, thread=""):
        return self.say(talker, f"<@{self.slack.bot}> {text}", thread)

    def prompt(self, talker, text, thread=""):
        self.ask(talker, text, thread)
        return self.model.prompts()[-1]

    def share(self, talker, name, content):
        self.slack.files["F1"] = content
        url = f"{self.slack.url}/files/F1"
        file = {"id": "F1", "name": name, "size": len(content), "url_private": url}
        return self.write(talker, "Here it is", subtype="file_share", files=[file])


@pytest.fixture
def room(team, ada, bo, model_server, monkeypatch):
    monkeypatch.setenv("ROSEMARY_LIVE_CONTEXT", "on")
    with use_history("slack") as history:
        yield Room(team, history, model_server, ada, bo)


def test_a_thread_is_shown_in_order_and_not_stored(room, ada, bo, home):
    room.write(bo, "Unrelated Marmoset chatter")
    root = room.write(bo, "Shall we move to Quillfeather?")
    room.write(ada, "It costs forty groats, and my password is hunter2xyz", root.ts)
    prompt = room.prompt(ada, "What do you think?", root.ts)
    assert prompt.index("Bo (") < prompt.index("Quillfeather") < prompt.index("forty groats")
    assert "Marmoset" not in prompt
    assert "hunter2xyz" not in prompt
    assert "#general" in prompt
    assert "/memory listen on" in prompt
    assert len(room.model.requests) == 1
    assert not on_disk(home, "Quillfeather")
    assert "Quillfeather" not in in_database()


def test_outside_a_thread_the_last_messages_are_shown_and_namesakes_differ(room, team, ada):
    for text in ("I vote for tea", "I vote for coffee"):
        room.write(team.person("Alex"), text)
    prompt = room.prompt(ada, "Who wants what?")
    assert "Alex (person 2 of that name)" in prompt
    assert "for tea" in prompt


def test_a_long_thread_keeps_its_opening_its_end_and_what_is_asked_about(room, ada, bo):
    root = room.write(bo, "Opening: the Kestrel outage")
    for number in range(80):
        words = "The Zanzibar replica lags" if number == 9 else f"Remark {number}. " * 12
        room.write(bo, words, root.ts)
    prompt = room.prompt(ada, "What about Zanzibar replicas?", root.ts)
    assert all(each in prompt for each in ("Kestrel", "replica lags", "Remark 79", "left out"))
    assert "Remark 20." not in prompt
    assert len(prompt) < 4 * 3000


def test_the_setting_turns_it_off(room, ada, bo, monkeypatch):
    monkeypatch.setenv("ROSEMARY_LIVE_CONTEXT", "off")
    root = room.write(bo, "Shall we move to Quillfeather?")
    reply = room.ask(ada, "What do you think?", root.ts)
    assert "Quillfeather" not in room.model.prompts()[-1]
    assert "read the conversation" not in " ".join(reply.notes)


def test_paused_people_and_what_was_forgotten_are_left_out(room, ada, bo):
    room.ask(ada, "The code word is Potoroo")
    ada.command(ada.command("forget Potoroo", room.place).buttons[0].command, room.place)
    room.write(ada, f"<@{room.slack.bot}> memory forget Potoroo")
    room.write(bo, "I am moving to Ulaanbaatar")
    forward = {"is_share": True, "author_id": bo.speaker.id, "text": "My Wombat is ill"}
    room.write(ada, "Lunch is at noon", attachments=[forward])
    bo.command("pause")
    prompt = room.prompt(ada, "What is going on?")
    assert "Lunch is at noon" in prompt
    assert not any(word in prompt for word in ("Potoroo", "Ulaanbaatar", "Wombat"))


def test_a_file_forwarded_from_a_paused_person_is_left_out(room, ada, bo, home):
    files = room.share(bo, "plan.txt", b"The launch site is Baikonur.").fields["files"]
    forward = [{"is_share": True, "author_id": bo.speaker.id, "text": "Here", "files": files}]
    root = room.write(ada, "Look", attachments=forward)
    assert "Baikonur" in room.prompt(ada, "What does it say?", root.ts)
    bo.command("pause")
    assert "Baikonur" not in room.prompt(ada, "And now?", root.ts)
    room.say(ada, f"<@{room.slack.bot}> Keep this", attachments=forward)
    assert not on_disk(home, "Baikonur")


@pytest.mark.parametrize("how", ["deleted", "edited", "erased"])
def test_a_reply_goes_with_the_live_message_that_it_used(room, ada, bo, home, how):
    used, unused = room.write(bo, "The vendor is Quillfeather"), room.write(ada, "Nice weather")
    room.model.reply = "We buy from Quillfeather."
    reply = room.ask(ada, "Who is the vendor?")
    assert [source.link for source in reply.sources] == [room.read(used).link]
    assert room.read(used).link in ada.command("why", room.place).text
    room.model.reply = "As I said, Quillfeather."
    ada.say("Who is the vendor?")

    edits.apply_deletion("slack", room.read(unused).id)
    edits.apply_edit("slack", (message := room.read(used)).id, message)
    assert len(on_disk(home / "memory", "Quillfeather")) == 2
    if how == "deleted":
        edits.apply_deletion("slack", message.id)
    elif how == "edited":
        edits.apply_edit("slack", message.id, replace(message, text="The vendor is secret"))
    else:
        erasure.erase_person(bo.identity, bo.identity.person)
    assert not on_disk(home / "memory", "Quillfeather")
    assert not LiveUse.objects.exists()


def test_a_reply_is_not_kept_if_its_live_message_goes_while_it_is_written(room, ada, bo, home):
    id = room.read(room.write(bo, "The vendor is Quillfeather")).id
    room.model.reply = "We buy from Quillfeather."
    for update in pipeline.respond(room.read(room.write(ada, f"<@{room.slack.bot}> Who?"))):
        if update.text:
            edits.apply_deletion("slack", id)
    assert not on_disk(home / "memory", "Quillfeather")


def test_a_reply_is_not_kept_if_its_live_file_goes_while_it_is_written(room, ada, bo, home):
    post = room.share(bo, "plan.txt", b"The launch site is Baikonur.")
    room.model.reply = "It says Baikonur."
    asked = room.read(room.write(ada, f"<@{room.slack.bot}> Where?", post.ts))
    for update in pipeline.respond(asked):
        if update.text:
            edits.apply_file_deletion("slack", "F1")
    assert not on_disk(home / "memory", "Baikonur")


def test_a_stored_reply_that_cites_live_messages_is_like_any_other(
    room, ada, bo, home, snapshots, tmp_path
):
    room.write(bo, "The vendor is Quillfeather")
    room.model.reply = "We buy from Quillfeather."
    room.ask(ada, "Who is the vendor?")
    exports.write(ada.identity, io.BytesIO())
    backups.create(tmp_path / "backup.zip")
    backups.restore(tmp_path / "backup.zip")
    (file,) = on_disk(home / "memory", "We buy from")
    caller = Caller(ada.identity)
    assert "We buy from Quillfeather" in caller.sees(f"/sessions/{file.parent.name}/")
    assert "We buy from" in caller.sees(f"/chat/{file.parent.name}/")
    assert "vendor" in caller.sees("/memory/", q="vendor")
    ada.command(ada.command("forget vendor", room.place).buttons[0].command, room.place)
    assert not on_disk(home / "memory", "Quillfeather")


def test_a_live_file_that_was_deleted_during_downtime_takes_the_reply(room, ada, bo, home):
    post = room.share(bo, "plan.txt", b"The launch site is Baikonur.")
    room.model.reply = "It says Baikonur."
    room.ask(ada, "What does it say?", post.ts)
    asyncio.run(start().recheck(room.read(post).id, ""))
    assert on_disk(home / "memory", "Baikonur")
    post.fields["files"][0]["mode"] = "tombstone"
    asyncio.run(start().recheck(room.read(post).id, ""))
    assert not on_disk(home / "memory", "Baikonur")


def test_a_reminder_made_from_a_live_message_goes_with_it(room, ada, bo, home):
    said = room.read(room.write(bo, "Someone must renew the Quillfeather licence"))
    room.model.reply = Use("remind", when="tomorrow 9:00", text="Renew the Quillfeather licence")
    room.ask(ada, "Can you nudge me about that tomorrow?")
    assert on_disk(home / "memory", "Quillfeather")
    edits.apply_deletion("slack", said.id)
    assert not on_disk(home / "memory", "Quillfeather")


def test_a_file_under_discussion_is_read_and_its_deletion_takes_the_reply(room, ada, bo, home):
    post = room.share(bo, "plan.txt", b"The launch site is Baikonur.")
    room.model.reply = "It says Baikonur."
    assert "launch site is Baikonur" in room.prompt(ada, "What does it say?", post.ts)
    assert not on_disk(home, "launch site")
    edits.apply_file_deletion("slack", "F1")
    assert not on_disk(home / "memory", "Baikonur")


@pytest.mark.parametrize("fault", ["refusing", "slow"])
def test_without_the_platform_it_answers_and_says_so(room, ada, bo, monkeypatch, fault):
    room.write(bo, "Quillfeather")
    asked = room.read(room.write(ada, f"<@{room.slack.bot}> What do you think?"))
    monkeypatch.setattr(live_reading, "WAIT_SECONDS", 0.3)
    if fault == "slow":
        released = room.slack.hold("conversations.history")
    else:
        room.slack.fail("conversations.history", times=5)
    reply = deliver(asked)
    if fault == "slow":
        released.set()
    assert reply.text == "OK."
    assert live_reading.UNREAD in reply.notes


def test_a_link_is_followed_only_where_the_audience_may_read_it(room, team, ada, bo):
    board, other = team.channel("board", ada, private=True), team.channel("other", ada, bo)
    closed = room.link(room.write(ada, "We are buying Larkspur", place=board))
    opened = room.link(room.write(ada, "The fair is in Tenby", place=other))
    reply = room.ask(ada, f"True? <{closed}> <{opened}>")
    assert "Tenby" in room.model.prompts()[-1]
    assert "Larkspur" not in room.model.prompts()[-1]
    assert live_reading.LINK_CLOSED in reply.notes
    for talker, may in ((ada, True), (bo, False)):
        talker.say(f"True? {closed}")
        assert ("Larkspur" in room.model.prompts()[-1]) == may


def test_asking_about_a_message_is_private_and_stores_nothing(room, ada, bo, home):
    message = room.read(room.write(bo, "The disk is Quillfeather full"))
    reply = pipeline.ask_about(ada.speaker, message, "Is that worrisome?")
    assert reply.private
    assert "Quillfeather" in room.model.prompts()[-1]
    assert not on_disk(home, "Quillfeather")
    assert not on_disk(home, "worrisome")
    bo.command("pause")
    assert pipeline.ask_about(ada.speaker, message, "Is it?").problem


def test_a_bare_mention_in_a_thread_asks_about_the_thread(room, ada, bo):
    root = room.write(bo, "Shall we move to Quillfeather?")
    assert "Quillfeather" in room.prompt(ada, "", root.ts)
    assert room.ask(ada, "").problem


@pytest.mark.parametrize(
    ("text", "answered"),
    [
        ("and what about staging?", True),
        ("Actually, make it shorter", True),
        ("thanks!", True),
        ("What about Paris, France?", True),
        ("what did @Tom say about it?", True),
        ("lol Tom, lunch?", False),
        ("tom: are you in today", False),
        ("hey Bo lunch?", False),
        ("Tom can you check this", False),
        ("does that work for you, Bo?", False),
        ("anyone up for lunch?", False),
        ("haha", False),
    ],
)
def test_a_follow_up_is_answered_only_if_it_is_for_the_bot(room, ada, bo, text, answered):
    assert bo.identity
    root = room.write(ada, f"<@{room.slack.bot}> How do we deploy?")
    deliver(room.read(root))
    assert bool(room.say(ada, text, root.ts)) == answered


def test_the_exchange_ends_when_someone_else_speaks(room, ada, bo):
    root = room.write(ada, f"<@{room.slack.bot}> How do we deploy?")
    deliver(room.read(root))
    assert not room.say(bo, "Did you try it?", root.ts)
    assert not room.say(ada, "Which one?", root.ts)
    assert room.say(ada, "Rosemary, which one?", root.ts)
    assert not room.say(ada, "I'll restart it then", root.ts)


def test_a_mention_added_by_an_edit_is_answered_once(room, ada, home):
    ada.command("listen on", room.place)
    message = room.read(room.write(ada, "Where is the Quillfeather office?"))
    assert deliver(message) is None
    called = replace(message, trigger=Trigger.MENTION)
    assert deliver(called)
    assert deliver(called) is None
    (file,) = on_disk(home / "memory", "Quillfeather")
    assert file.read_text().count("Quillfeather") == 1


def test_listening_keeps_posts_of_bots_forwards_and_titles(room, ada, home):
    ada.command("listen on", room.place)
    alert = ada.renamed("CI").message("", room.place, sender=Sender.BOT, trigger=Trigger.MENTION)
    assert deliver(replace(alert, quotes=(Quote(QuoteKind.EMBED, "Kestrel failed"),))) is None
    forward = (Quote(QuoteKind.FORWARD, "I live in Tenby", "Bo"),)
    post = replace(room.place, thread="9")
    ada.say("", post, addressed=False, quotes=forward, title="Moving house")
    assert '"role":"tool"' in on_disk(home / "memory", "Kestrel")[0].read_text()
    assert on_disk(home, "Forwarded from Bo: “I live in Tenby”")
    assert on_disk(home, "Moving house")
    assert not room.model.requests
