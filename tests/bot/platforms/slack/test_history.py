"""Reading Slack's messages, through the real SDK and without a running bot."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from bot.access import platforms
from bot.access.directory import Unreachable
from bot.access.history import RateLimited, Withheld
from bot.events import Place, Sender
from bot.platforms.slack import api, setup
from bot.platforms.slack.history import SHARES, THREAD_MESSAGES, SlackHistory
from bot.platforms.slack.reading import REPLIES
from bot.platforms.slack.translation import Translator
from bot.platforms.slack.workspace import Workspace
from tests.support.standins.slack import BOT, TEAM


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def texts(messages):
    return [message.text for message in messages]


def link_to(post):
    return f"https://acme.slack.com/archives/{post.channel}/p{post.ts.replace('.', '')}"


@pytest.fixture
def slack(standin):
    return standin


@pytest.fixture
def clock():
    return SimpleNamespace(now=0.0)


@pytest.fixture
def translator(slack, clock):
    return Translator(Workspace(api.make_web_client(), lambda: clock.now))


@pytest.fixture
def history(translator):
    return SlackHistory(translator)


@pytest.fixture
def around(history, translator):
    return lambda post: history.read_surroundings(
        translator.translate(post.channel, post.payload())
    )


@pytest.fixture
def read_pages(history, general):
    def read(since=None, cursor=""):
        pages = [history.read_page(Place("slack", TEAM, general), since, cursor)]
        while pages[-1].cursor:
            pages.append(history.read_page(Place("slack", TEAM, general), since, pages[-1].cursor))
        return [page.messages for page in pages if page.messages]

    return read


def test_a_mention_in_a_thread_has_the_thread_up_to_it(slack, around, ada, bo, general):
    root = slack.alert(general, "CI", attachments=[{"title": "Build failed", "text": "No disk"}])
    slack.say(ada, general, "Elsewhere")
    slack.say(bo, general, f"Again, <@{ada}>?", root.ts)
    slack.say(BOT, general, "Yes.", root.ts), slack.say(BOT, general, "_Thinking…_", root.ts)
    asked = slack.mention(ada, general, "Why?", root.ts)
    slack.say(bo, general, "Later", root.ts)
    found = around(asked)
    assert [(m.speaker.name, m.sender, m.text) for m in found.messages] == [
        ("CI", Sender.BOT, ""),
        ("bo", Sender.PERSON, "Again, @ada?"),
        ("rosemary", Sender.SELF, "Yes."),
    ]
    assert found.messages[0].quotes[0].text == "Build failed\nNo disk"
    assert not found.left_out


def test_a_long_thread_keeps_its_opening_and_its_end(slack, around, ada, general):
    root = slack.say(ada, general, "Opening")
    replies = [slack.say(ada, general, f"Reply {n}", root.ts) for n in range(THREAD_MESSAGES + 20)]
    slack.longest_page = 50
    found = around(slack.mention(ada, general, "Well?", root.ts))
    assert texts(found.messages) == ["Opening", *texts(replies[20:])]
    assert found.left_out


def test_a_top_level_mention_has_the_last_messages_for_one_call(slack, around, clock, ada, bo):
    channel = slack.channel("ops", [ada, bo], topic={"value": "Pager &amp; rota"})
    said = [slack.say((ada, bo)[n % 2], channel, f"Line {n}") for n in range(40)]
    slack.say(bo, channel, "In a thread", said[-1].ts)
    asked = slack.mention(ada, channel, "Well?")
    found = around(asked)
    assert (texts(found.messages), found.topic) == (texts(said[10:]), "Pager & rota")
    clock.now, before = 100, len(slack.calls)
    around(asked)
    assert [method for method, _ in slack.calls[before:]] == ["conversations.history"]
    slack.longest_page, slack.empty_pages = 12, 1
    assert texts(around(asked).messages) == texts(said[10:])


def test_a_dm_has_only_its_thread(slack, around, ada):
    first = slack.dm(ada, "First")
    assert around(slack.dm(ada, "Second")).messages == []
    assert texts(around(slack.dm(ada, "More", first.ts)).messages) == ["First"]


@pytest.mark.parametrize(
    ("error", "raised"),
    [("ratelimited", RateLimited), ("not_in_channel", Withheld), ("internal_error", Unreachable)],
)
def test_a_refusal_is_raised_without_a_retry(slack, around, ada, general, error, raised):
    slack.fail("conversations.history", error, retry_after=40)
    with pytest.raises(raised):
        around(slack.mention(ada, general, "Well?"))
    assert len(slack.called("conversations.history")) == 1


def test_links_lead_to_channels_messages_and_never_to_a_dms(slack, history, ada, general):
    root, private = slack.say(ada, general, "Opening"), slack.dm(ada, "Private")
    reply = slack.say(ada, general, "The reply", root.ts)
    elsewhere = link_to(root).replace("slack.com", "slack.com.example")
    text = f"See ({link_to(reply)}?thread_ts={root.ts}), {link_to(private)} and {elsewhere}"
    ((place, link),) = history.find_links(text)
    assert place == Place("slack", TEAM, general)
    assert history.read_linked(link).text == "The reply"
    assert history.read_linked(link_to(private)) is None
    slack.delete(root)
    assert history.read_linked(link_to(root)) is None
    slack.delete(reply)
    assert history.read_linked(link) is None


@pytest.mark.parametrize("longest", [2, 999])
def test_the_past_comes_once_and_thread_by_thread(slack, read_pages, ada, general, longest):
    plain = [slack.say(ada, general, f"Line {n}") for n in range(5)]
    root, deleted = slack.say(ada, general, "Opening"), slack.say(ada, general, "Withdrawn")
    replies = [slack.say(ada, general, f"Reply {n}", root.ts) for n in range(3)]
    replies.append(slack.say(ada, general, "Also here", root.ts, subtype="thread_broadcast"))
    slack.say(ada, general, "Orphan", deleted.ts), slack.delete(deleted)
    slack.say(ada, general, "ada has joined", subtype="channel_join")
    slack.mention(ada, general, "Unanswered")
    slack.longest_page, slack.empty_pages = longest, 2
    threads = {}
    for page in read_pages():
        (thread,) = {message.place.thread for message in page}
        assert page == sorted(page, key=lambda message: message.at)
        threads.setdefault(thread, []).extend(texts(page))
    assert sorted(threads.pop("")) == [*texts(plain), "Unanswered"]
    assert threads == {root.ts: ["Opening", *texts(replies)], deleted.ts: ["Orphan"]}


def test_a_date_bounds_the_past_but_not_an_old_threads_new_reply(slack, read_pages, ada, general):
    for days in range(200, 230):
        slack.write(ada, general, "Ancient", at=ago(days=days))
    for text, days in (("Old reply", 39), ("New reply", 2)):
        root = slack.write(ada, general, "Old opening", at=ago(days=40))
        slack.write(ada, general, text, root.ts, at=ago(days=days))
    slack.write(ada, general, "New", at=ago(days=1))
    slack.longest_page = 5
    assert [texts(page) for page in read_pages(ago(days=30))] == [["New"], ["New reply"]]
    assert len(slack.called("conversations.history")) == len(slack.called(REPLIES)) == 1


def test_paging_goes_on_from_its_cursor_after_any_refusal(slack, history, read_pages, ada, general):
    root, place = slack.say(ada, general, "Opening"), Place("slack", TEAM, general)
    slack.say(ada, general, "Reply", root.ts)
    cursor = history.read_page(place, None, "").cursor
    slack.fail(REPLIES, "ratelimited", retry_after=7)
    with pytest.raises(RateLimited) as limit:
        history.read_page(place, None, cursor)
    assert limit.value.seconds == 7
    slack.fail("users.info")
    with pytest.raises(Unreachable, match="name"):
        history.read_page(place, None, cursor)
    slack.fail(REPLIES, "invalid_cursor")
    assert [texts(page) for page in read_pages(None, cursor)] == [["Opening", "Reply"]]


def test_paging_leaves_room_for_live_answers(slack, history, around, clock, ada, general):
    for _ in range(SHARES[REPLIES] + 1):
        root = slack.say(ada, general, "Opening")
        asked = slack.mention(ada, general, "Well?", root.ts)
    place, cursor = Place("slack", TEAM, general), ""
    for _ in range(SHARES[REPLIES] + 1):
        cursor = history.read_page(place, None, cursor).cursor
    with pytest.raises(RateLimited) as limit:
        history.read_page(place, None, cursor)
    assert texts(around(asked).messages) == ["Opening"]
    clock.now += limit.value.seconds
    assert history.read_page(place, None, cursor).cursor == ""


def test_missed_dms_and_mentions_are_found_in_threads_too(slack, history, ada, general):
    call, direct = f"<@{BOT}> Hello", slack.dm_channel(ada)
    root = slack.write(ada, general, call, at=ago(days=3))
    slack.write(ada, direct, "Seen", at=ago(hours=2))
    missed = [
        slack.dm(ada, "Hello"),
        slack.say(ada, general, call, root.ts),
        slack.say(ada, slack.group_dm([ada]), call),
    ]
    slack.say(ada, general, "Chatter"), slack.alert(general, "CI", call)
    slack.say(BOT, direct, "An answer")
    slack.say(ada, slack.channel("quiet", [ada], invited=False), call)
    slack.fail("conversations.history", "ratelimited", retry_after=0)
    slack.longest_page = 2
    found = history.find_missed(ago(hours=1))
    assert [(id, link.partition("?")[0]) for id, link in found] == [
        (f"{post.channel}:{post.ts}", link_to(post)) for post in missed
    ]


def test_an_older_app_finds_mentions_and_says_that_it_misses_dms(slack, ada, general, caplog):
    slack.scopes.remove("im:read")
    slack.dm(ada, "Hello")
    asked = slack.mention(ada, general, "Hello")
    try:
        found = platforms.get_history("slack").find_missed(ago(hours=1))
    finally:
        platforms.set_history("slack", None)
    assert found == [(f"{general}:{asked.ts}", link_to(asked))]
    assert "im:read" in caplog.text
    finding = setup.check()[0]
    assert (finding.ok, "im:read" in finding.text) == (True, True)
