"""The client in this process, so that it can be stopped and started in a moment."""

import asyncio
import threading
from contextlib import contextmanager, suppress

import pytest

from bot.access import channels, people, platforms
from bot.core import services
from bot.events import Place, Speaker
from bot.models import Channel, ProcessStatus, Receipt
from bot.platforms.discord import client
from memory.spaces import workflows
from tests.support.harness import wait_until
from tests.support.standins.discord.servers import CONNECT, FORUM, MANAGE_MESSAGES, VOICE


@pytest.fixture
def discord(own_discord, home, model, monkeypatch):
    monkeypatch.setenv("ROSEMARY_RATE_LIMIT", "0")
    monkeypatch.setattr(client, "RECHECK_SECONDS", 0)
    return own_discord


@pytest.fixture
def model(model_server):
    model_server.reply = "OK."
    return model_server


@pytest.fixture
def guild(discord):
    return discord.guild()


@pytest.fixture
def stored(home):
    return lambda: " ".join(path.read_text() for path in home.rglob("*.md"))


@contextmanager
def connected():
    ProcessStatus.objects.all().delete()
    loop = asyncio.new_event_loop()
    running = loop.create_task(client.run())

    def run():
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(running)
        if left := asyncio.all_tasks(loop):
            loop.run_until_complete(asyncio.wait(left, timeout=5))
        loop.close()

    thread = threading.Thread(target=run)
    thread.start()
    try:
        wait_until(ProcessStatus.objects.filter(name="discord", state="ready").exists)
        yield
    finally:
        loop.call_soon_threadsafe(running.cancel)
        thread.join()


def restart(oldest, stored):
    """Start again, until every message has been checked, which is done newest first."""
    oldest.delete()
    with connected():
        wait_until(lambda: oldest.content not in stored())


def tell(user, channel, text):
    said = user.mention(channel, text) if channel.guild else user.dm(text)
    wait_until(Receipt.objects.filter(message=said.id, due=None).exclude(answer="").exists)
    return said


@pytest.mark.parametrize(
    ("status", "code"), [(404, 0), (404, 10004), (404, 10003), (403, 50001), (404, 10008)]
)
def test_only_unknown_message_deletes_after_a_restart(discord, general, ada, stored, status, code):
    with connected():
        oldest, said = tell(ada, ada.dms, "sentinel"), tell(ada, general, "We keep a wombat")
    discord.fail(f"GET /channels/{general.id}/messages/{said.id}", status, code=code)
    restart(oldest, stored)
    assert ("wombat" in stored()) == (code != 10008)


def test_a_channel_deleted_during_downtime_is_erased(general, ada, stored):
    with connected():
        oldest, _ = tell(ada, ada.dms, "sentinel"), tell(ada, general, "We keep a wombat")
    general.delete()
    restart(oldest, stored)
    assert "wombat" not in stored()
    assert not Channel.objects.exists()


def test_a_restart_follows_only_new_edits_and_names_people_as_before(
    discord, guild, general, ada, bob, stored
):
    guild.nicks |= {bob: "Bobby", ada: "Addy"}
    call, ours = discord.bot.tag, guild.channel("ours").make_private(ada)
    with connected():
        oldest = tell(ada, ada.dms, "sentinel")
        early, late = tell(ada, general, "one"), tell(ada, general, "two")
        early.edit(f"{call} {bob.tag} has the key")
        wait_until(Receipt.objects.filter(message__startswith=f"{early.id}@").exists)
    guild.nicks[bob] = "Robert"
    late.edit(f"{call} {ada.tag} is in {ours.tag}")
    restart(oldest, stored)
    assert "@Bobby has the key" in stored()
    assert "@Addy is in #ours" in stored()


def test_words_hidden_for_want_of_the_intent_are_not_deleted(discord, guild, general, ada, stored):
    with connected():
        oldest = tell(ada, ada.dms, "sentinel")
        said = ada.say(general, f"{guild.bot_role.tag} We keep a wombat")
        general.wait_for("OK.")
    said.edit(f"{guild.bot_role.tag} We keep a wombat!")
    discord.content_intent = False
    restart(oldest, stored)
    assert "wombat" in stored()


def test_a_removed_file_goes_at_once_or_after_downtime(ada, stored):
    with connected():
        oldest = tell(ada, ada.dms, "sentinel")
        first, second = (ada.share(ada.dms, "Mine", f"{w}.txt", w.encode()) for w in ("emu", "yak"))
        ada.dms.wait_for("yak.txt is saved")
        first.update(attachments=[])
        wait_until(lambda: "emu" not in stored())
    assert "yak" in stored()
    second.update(attachments=[])
    restart(oldest, stored)
    assert "yak" not in stored()
    assert "Mine" in stored()


def test_an_added_mention_is_answered_once_and_a_preview_changes_nothing(
    ask, discord, general, ada, stored
):
    with connected():
        said = ada.say(general, "Is https://example.com up?")
        said.edit(f"{discord.bot.tag} {said.content}").deliver("MESSAGE_UPDATE")
        general.wait_for("OK.")
        linked = tell(ada, general, "See https://example.org")
        linked.update(embeds=[{"type": "link", "title": "Example"}])
        ask(ada, general, "Thanks")
    assert [reply.reply_to for reply in general.replies[:-1]] == [said, linked]
    assert stored().count("OK.") == 2


@pytest.mark.parametrize("off_in", ["portal", "settings"])
def test_without_the_intent_it_says_what_it_cannot_see(
    discord, guild, general, ada, monkeypatch, off_in
):
    if off_in == "portal":
        discord.content_intent = False
    else:
        monkeypatch.setenv("DISCORD_MESSAGE_CONTENT", "off")
    general.overwrite(ada, allow=MANAGE_MESSAGES)
    with connected():
        assert "Message Content" in ProcessStatus.objects.get(name="discord").detail
        ada.say(general, "not for the bot")
        called = ada.say(general, f"{guild.bot_role.tag} hello?").deliver()
        assert general.wait_for("Message Content intent").reply_to is called
        ada.command(general, "listen").wait_for("Message Content intent")
        called.edit(f"{discord.bot.tag} hello?")
        answer = general.wait_for("OK.")
    assert general.replies == [answer]  # In the explanation's place.
    assert not Channel.objects.filter(listening=True).exists()


def test_the_running_client_reads_history_from_its_caches(discord, general, ada):
    said = ada.say(general.thread("plans"), "hello")
    with connected():
        history = platforms.get_history("discord")
        assert history.read_linked(said.link).title == "plans"
        assert platforms.find_listen_problem("discord") == ""
    assert discord.requests(f"GET /guilds/{general.guild.id}") == []


def test_the_gateway_tells_of_locked_restricted_and_masked_channels(ask, guild, general, ada, bob):
    voice = guild.channel("voice", VOICE).overwrite(guild.everyone, deny=CONNECT)
    voice.overwrite(ada, allow=CONNECT)
    adult, other = guild.channel("adult", nsfw=True), guild.channel("other", nsfw=True)
    masked, question = guild.channel("masked"), "What is the mascot?"
    with connected():
        tell(ada, voice, "The mascot is a quoll")
        tell(ada, adult.thread("t"), "The mascot is a bilby")
        tell(ada, masked, "The mascot is a numbat")
        masked.mask()

        def recall(user, channel):
            prompt = ask(user, channel, question)
            return [word for word in ("quoll", "bilby", "numbat") if word in prompt]

        assert recall(ada, ada.dms) == ["quoll"]
        assert recall(guild.owner, guild.owner.dms) == ["quoll"]
        assert recall(bob, bob.dms) == recall(ada, general) == []
        assert recall(bob, other) == ["bilby"]
        assert "bilby" not in ada.command(general, "search", "mascot").wait_for().content
        assert "bilby" in ada.command(adult, "search", "mascot").wait_for().content
        offer = ada.command(adult, "forget", "bilby").wait_for("bilby")
        ada.press(offer, *offer.buttons).wait_for("Forgotten")
        assert recall(bob, other) == []


def test_a_guest_reads_no_other_channel(ask, guild, general, ada):
    voice = guild.channel("voice", VOICE)
    guest = guild.invite_guest("Gil", voice)
    with connected():
        tell(ada, general, "The mascot is a quoll")
        assert "quoll" in ask(ada, voice, "What is the mascot?")
        for channel in (voice, guest.dms):
            assert "quoll" not in ask(guest, channel, "What is the mascot?")


def test_remember_this_keeps_a_forward_without_the_intent(discord, general, ada, bob, stored):
    discord.content_intent = False
    with connected():
        forward = bob.forward(general, bob.say(general, "The kiln is in Elm hall"))
        ada.act_on(forward, "Remember this").wait_for("Elm hall")
    assert "Bob said: “Forwarded: “The kiln is in Elm hall””" in stored()


def test_a_run_goes_on_in_an_age_restricted_channel(guild, ada):
    adult = guild.channel("adult", nsfw=True)
    space = channels.get_space(Place("discord", guild.id, adult.id))
    workflows.save(services.get_catalog(), space, "report", "1. Approve: Go on?\n2. Write a line")
    with connected():
        ada.mention(adult, "run report")
        ada.press(adult.wait_for("Go on?"), "Approve")
        assert adult.wait_for("OK.")


def test_ask_about_this_answers_privately_without_the_intent(discord, model, general, ada, bob):
    discord.content_intent = False
    with connected():
        said = bob.say(general, "The kiln is in Elm hall")
        for typed, asked in (("Which hall?", "Which hall?"), (" ", "What is this about?")):
            assert ada.act_on(said, "Ask about this").submit(typed).wait_for("OK.").ephemeral
            assert asked in model.prompts()[-1]
            assert "Elm hall" in model.prompts()[-1]
    assert general.replies == []


@pytest.mark.parametrize("how", ["deleted", "edited", "detached"])
def test_a_reply_goes_with_a_live_message_at_once_or_after_downtime(
    general, ada, bob, model, stored, monkeypatch, how
):
    monkeypatch.setenv("ROSEMARY_LIVE_CONTEXT", "on")

    def use(word):
        text, data = ("Here", word.encode()) if how == "detached" else (f"It is {word}", b"-")
        said = bob.share(general, text, "a.txt", data)
        model.reply = f"They say {word}."
        asked = ada.say(general, f"{general.discord.bot.tag} Which?", said)
        wait_until(Receipt.objects.filter(message=asked.id, due=None).exclude(answer="").exists)
        assert word in stored()
        return said

    def withdraw(said):
        if how == "deleted":
            said.delete()
        elif how == "edited":
            said.edit("Never mind")
        else:
            said.update(attachments=[])

    with connected():
        oldest = tell(ada, ada.dms, "sentinel")
        withdraw(use("Quillfeather"))
        wait_until(lambda: "Quillfeather" not in stored())
        said = use("Larkspur")
    withdraw(said)
    restart(oldest, stored)
    assert "Larkspur" not in stored()


def test_a_title_is_stored_only_while_its_words_may_be(guild, ada, bob, stored):
    forum = guild.channel("help", FORUM)
    with connected():
        tell(ada, forum.post("Unheard title", bob, "first"), "hello")
        assert "Unheard" not in stored()
        Channel.objects.update(listening=True)
        post = forum.post("Kiln trouble", bob, "It is cold")
        wait_until(lambda: "Kiln trouble" in stored())
        post.rename("Glaze trouble")
        wait_until(lambda: "Glaze trouble" in stored())
        assert "Kiln" not in stored()
        post.messages[post.id].delete()
        wait_until(lambda: "Glaze" not in stored())
        people.keep_pauses([people.make_speaker_id(Speaker("discord", bob.id, bob.name))])
        tell(ada, forum.post("Paused title", bob, "first"), "hello")
    assert "Paused" not in stored()
