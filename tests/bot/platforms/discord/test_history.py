"""Reading Discord's messages over REST, as any process does."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.access import people
from bot.access.directory import Unreachable
from bot.access.history import Withheld
from bot.events import Incoming, Place, Sender, Speaker
from bot.platforms.discord.history import connect
from memory.formats.quotes import Quote, QuoteKind
from tests.support.standins.discord import payloads
from tests.support.standins.discord.servers import CONNECT, FORUM, HISTORY, VOICE


@pytest.fixture
def discord(own_discord):
    return own_discord


@pytest.fixture
def guild(discord):
    return discord.guild()


@pytest.fixture
def history(discord):
    history = connect()
    yield history
    history.close()


def get_place(channel):
    if not channel.guild:
        return Place("discord")
    if channel.type == 11:
        return Place(
            "discord", channel.guild.id, channel.parent.id, channel.id, channel.parent.name
        )
    return Place("discord", channel.guild.id, channel.id, name=channel.name)


def look_around(history, message):
    speaker = Speaker("discord", message.author.id, message.author.name)
    reply_to = message.reply_to.id if message.reply_to else ""
    place = get_place(message.channel)
    return history.read_surroundings(
        Incoming(speaker, place, "", message.id, link=message.link, reply_to=reply_to)
    )


def texts(found):
    return [each.text for each in found.messages]


def read_all(channel, since=None, history=None):
    pages, cursor = [], ""
    while not pages or cursor:
        reader = history or connect()  # A new one knows only the cursor, as after a kill.
        pages.append(reader.read_page(get_place(channel), since, cursor))
        cursor = pages[-1].cursor
        if not history:
            reader.close()
    assert all(len({each.place for each in page.messages}) <= 1 for page in pages)
    return [each for page in pages for each in page.messages]


def test_a_channel_gives_its_topic_and_last_messages_in_one_request(discord, history, guild, ada):
    channel = guild.channel("ops", topic="Deploys")
    for number in range(40):
        ada.say(channel, f"line {number}")
    ada.say(channel, "pinned a message", type=6)
    discord.bot.say(channel, f"See {channel.tag} and {guild.channel('hr').make_private().tag}")
    asked = ada.mention(channel, "what now?")
    ada.say(channel, "later")
    found = look_around(history, asked)
    assert texts(found)[:-1] == [f"line {number}" for number in range(12, 40)]
    assert texts(found)[-1].startswith("See #ops and <#")
    assert (found.topic, found.messages[-1].sender) == ("Deploys", Sender.SELF)
    before = len(discord.exchanges)
    look_around(history, asked)
    assert len(discord.exchanges) == before + 1


def test_a_reply_gives_its_chain_however_old(discord, history, general, ada, bob):
    chain = [bob.share(general, "first", "rota.txt", b"Perpetua")]
    for number in range(150):
        ada.say(general, f"noise {number}")
    for text in ("second", "third", "fourth"):
        chain.append(bob.say(general, text, chain[-1]))
    asked = ada.say(general, "true?", chain[-1])
    found = look_around(history, asked)
    assert texts(found) == ["first", "second", "third", "fourth"]
    assert found.messages[0].attachments[0].fetch() == b"Perpetua"
    assert found.messages[1].reply_to == chain[0].id
    assert len(discord.requests(f"GET /channels/{general.id}/messages")) == 1
    chain[-1].delete()
    assert texts(look_around(history, asked))[-2:] == ["second", "third"]


def test_a_dm_gives_only_what_is_replied_to(discord, history, ada):
    first, _ = ada.dm("first"), ada.dm("second")
    assert texts(look_around(history, ada.dm("third"))) == []
    assert discord.exchanges == []
    assert texts(look_around(history, ada.say(ada.dms, "this", first))) == ["first"]


@pytest.mark.parametrize("length", [2, 130])
def test_a_thread_or_post_gives_its_title_and_opening(history, guild, general, ada, length):
    opening = ada.say(general, "opening")
    post = guild.channel("help", FORUM).post("Kiln", ada, "opening")
    for thread, link in ((opening.start_thread("Kiln"), opening.link), (post, f"/{post.id}" * 2)):
        for number in range(length):
            ada.say(thread, f"line {number}")
        found = look_around(history, ada.mention(thread, "so?"))
        assert texts(found) == ["opening", *(f"line {n}" for n in range(length)[-100:])]
        assert (found.title, found.left_out) == ("Kiln", length > 100)
        assert found.messages[0].link.endswith(link)


def test_forwards_embeds_components_and_polls_are_quotes(history, guild, general, ada, bob):
    embed = {"title": "Build failed", "fields": [{"name": "Owner", "value": bob.tag}]}
    link = {"type": 2, "style": 5, "label": "Log", "url": "https://ci.example/1"}
    section = {"type": 9, "components": [{"type": 10, "content": "Disk full"}], "accessory": link}
    hook = guild.discord.user("CI", bot=True)
    components = [{"type": 17, "components": [section]}]
    hook.say(general, bob.tag, embeds=[embed], components=components, webhook_id=hook.id)
    ada.forward(general, bob.share(bob.dms, "Kiln is booked", "plan.txt", b"Thornbury"))
    answers = [{"answer_id": n, "poll_media": {"text": text}} for n, text in enumerate("AB", 1)]
    counts = [{"id": 2, "count": 3, "me_voted": False}]
    poll = {"question": {"text": "Lunch?"}, "answers": answers, "expiry": payloads.now()}
    ada.say(general, "", poll=poll | {"results": {"is_finalized": False, "answer_counts": counts}})

    alert, forward, vote = look_around(history, ada.mention(general, "why?")).messages
    assert alert.sender == Sender.BOT
    assert [quote.text for quote in alert.quotes] == [
        "Build failed\nOwner: @Bob",
        "Disk full\nLog https://ci.example/1",
    ]
    assert (forward.text, forward.reply_to) == ("", "")
    assert forward.quotes == (Quote(QuoteKind.FORWARD, "Kiln is booked"),)
    assert forward.attachments[0].fetch() == b"Thornbury"
    assert vote.quotes == (Quote(QuoteKind.POLL, "Lunch?\n- A\n- B (votes: 3)"),)


@pytest.mark.parametrize("off_in", ["portal", "settings"])
def test_without_the_intent_it_says_so_if_that_hides_something(
    discord, history, general, ada, monkeypatch, off_in
):
    if off_in == "portal":
        discord.content_intent = False
    else:
        monkeypatch.setenv("DISCORD_MESSAGE_CONTENT", "off")
    ada.mention(general, "first")
    assert texts(look_around(history, ada.mention(general, "second"))) == ["first"]
    hidden = ada.say(general, "not for the bot")
    for read in (
        lambda: look_around(history, ada.mention(general, "third")),
        lambda: history.read_linked(hidden.link),
        lambda: history.read_page(get_place(general), None, ""),
    ):
        with pytest.raises(Withheld, match="Message Content"):
            read()


def test_without_the_permission_it_says_so(discord, history, guild, general, ada):
    voice = guild.channel("voice", VOICE).overwrite(discord.bot, deny=CONNECT)
    for channel in (general.overwrite(discord.bot, deny=HISTORY), voice):
        asked = ada.mention(channel, "hello")
        with pytest.raises(Withheld, match="Read Message History"):
            look_around(history, asked)
        with pytest.raises(Withheld, match="Read Message History"):
            history.read_page(get_place(channel), None, "")


def test_a_link_is_placed_by_discord_and_not_by_its_own_word(discord, history, guild, general, ada):
    public, private = general.thread("a"), general.thread("b", [ada])
    said = [ada.say(channel, channel.name) for channel in (general, public, private)]
    foreign = discord.guild().channel("theirs")
    forged = ada.say(foreign, "theirs").link.replace(foreign.guild.id, guild.id)
    text = " ".join([*(each.link for each in said), said[0].link, forged, ada.dm("mine").link])
    assert history.find_links(text) == [(get_place(each.channel), each.link) for each in said]
    assert history.read_linked(said[1].link).title == "a"
    said[1].delete()
    assert history.read_linked(said[1].link) is None
    with pytest.raises(Unreachable):
        history.read_linked(forged)


def test_the_past_has_each_message_once_with_public_threads_only(discord, guild, general, ada):
    said = [ada.say(general, f"line {number}") for number in range(205)]
    active, archived = said[0].start_thread("active"), general.thread("archived")
    said += [ada.say(thread, "in a thread") for thread in (active, archived) for _ in range(101)]
    archived.archive()
    ada.say(private := general.thread("private", [ada]), "secret")
    ada.say(guild.channel("other").thread("other"), "elsewhere")
    discord.fail(f"GET /channels/{general.id}/messages", 429)
    found = read_all(general)
    assert sorted(each.id for each in found) == sorted(each.id for each in said)
    assert {each.title for each in found} == {"", "active", "archived"}
    assert [each.text for each in read_all(private)] == ["secret"]


def test_a_forum_is_read_past_a_page_of_posts_and_a_deleted_one(history, guild, ada):
    forum = guild.channel("help", FORUM)
    posts = [forum.post(f"post {number}", ada, "help") for number in range(110)]
    for post in posts[:55]:
        post.archive()
    assert {each.title for each in read_all(forum, history=history)} == {p.name for p in posts}
    cursor = history.read_page(get_place(forum), None, "").cursor
    posts[-2].delete()
    page = history.read_page(get_place(forum), None, cursor)
    assert page.messages == []
    assert history.read_page(get_place(forum), None, page.cursor).messages[0].title == "post 107"


def test_the_past_stops_at_its_date(discord, history, general, ada):
    old = general.thread("old")
    for channel in (general, old):
        ada.say(channel, "old", id=payloads.snowflake(days_ago=40))
    ada.say(general, "new")
    found = read_all(general, datetime.now(UTC) - timedelta(days=30), history)
    assert [each.text for each in found] == ["new"]
    assert discord.requests(f"GET /channels/{old.id}") == []


def test_missed_dms_and_mentions_are_found_without_reading_quiet_channels(
    home, discord, history, guild, general, ada, bob
):
    for user in (ada, bob):
        people.identify(Speaker("discord", user.id, user.name))
    quiet = guild.channel("quiet")
    for channel in (quiet, general, bob.dms):
        bob.say(channel, discord.bot.tag, id=payloads.snowflake(days_ago=2))
    calls = [ada.mention(general, "one"), ada.dm("two"), bob.mention(general.thread("t"), "three")]
    calls.append(ada.say(general, f"{guild.bot_role.tag} four"))
    for _ in range(120):
        ada.say(general, "noise")
    discord.user("Other", bot=True).mention(general, "beep")
    found = history.find_missed(datetime.now(UTC) - timedelta(days=1))
    assert found == [(each.id, each.link) for each in calls]
    assert discord.requests(f"GET /channels/{quiet.id}") == []
    assert discord.requests(f"GET /channels/{bob.dms.id}") == []


def test_a_failed_sign_in_is_unreachable_and_is_tried_again(discord, history, general, ada):
    said = ada.say(general, "hello")
    discord.fail("GET /users/@me", 503)
    with pytest.raises(Unreachable):
        history.read_linked(said.link)
    assert history.read_linked(said.link).text == "hello"
