import random
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.search import conversations
from memory.spaces import facts, revisions, sessions, transcripts
from memory.spaces.transcripts import Message
from memory.upkeep import forgetting

ANN = Space.person("ann")
OPEN, CLOSED = (Space.channel("t", name) for name in ("open", "closed"))
START = datetime(2025, 3, 3, 12, tzinfo=UTC)
PRINTER = [
    "mira: my printer only prints blank pages, does anyone know why?",
    "otto: mira: did you take the tape off the new cartridge?",
    "mira: otto: no, where is it?",
    "otto: mira: it is the orange strip underneath",
]
BACKUP = [
    "Priya Raman: how do I schedule a nightly backup of the wiki?",
    "sven: @Priya put the dump script in cron",
    "Priya Raman: @sven as which user?",
    "sven: @Priya the one that owns the database",
]
CHATTER = [f"guest{n % 7}: guest{(n + 1) % 7}: remark number {n}" for n in range(40)]
INTERLEAVED = [line for pair in zip(PRINTER, BACKUP, strict=True) for line in pair]


def make_messages(lines, start=START):
    return [
        Message(text, author=author, at=start + timedelta(minutes=n), source_id=f"{start} {n}")
        for n, (author, text) in enumerate(line.split(": ", 1) for line in lines)
    ]


def read_lines(catalog, item, readable=(OPEN, ANN)):
    return [f"{i.author}: {i.text}" for i in conversations.read(catalog, readable, item)]


@pytest.mark.parametrize("space", [OPEN, ANN])
def test_interleaved_talk_is_taken_apart(memory, space):
    items = memory.talk(*make_messages(CHATTER + INTERLEAVED), space=space)
    assert read_lines(memory.catalog, items[-2]) == PRINTER
    assert read_lines(memory.catalog, items[-7]) == BACKUP


def test_a_short_thread_and_a_chat_of_two_stay_whole(memory):
    thread = memory.talk(*make_messages(CHATTER[:12] + INTERLEAVED))
    chat = memory.talk(*make_messages([f"{'AB'[n % 2]}: what of topic {n}?" for n in range(60)]))
    assert conversations.read(memory.catalog, [ANN], thread[-1]) == thread
    assert conversations.read(memory.catalog, [ANN], chat[30]) == chat


def test_a_long_conversation_keeps_its_ends_and_the_message(memory):
    chat = memory.talk(*make_messages([f"{'AB'[n % 2]}: line {n}" for n in range(400)]))
    found = conversations.read(memory.catalog, [ANN], chat[200])
    assert len(found) == conversations.MAX_ROWS
    assert (found[0], found[-1], chat[200] in found) == (chat[0], chat[-1], True)


def test_a_reply_joins_its_target_though_it_is_stored_first_and_elsewhere(memory):
    past = make_messages(CHATTER + PRINTER[:1])
    reply = Message("Peel the tape off", author="zoe", details={"reply_to": past[-1].source_id})
    (item,) = memory.talk(reply, space=OPEN)
    memory.talk(*past, space=CLOSED)
    assert read_lines(memory.catalog, item, [OPEN, CLOSED]) == ["zoe: Peel the tape off"]
    memory.talk(*past, space=OPEN)
    assert read_lines(memory.catalog, item) == [PRINTER[0], "zoe: Peel the tape off"]


def test_what_cannot_be_read_is_left_out_and_joins_nothing(memory):
    messages = make_messages(CHATTER + INTERLEAVED)
    hidden = Message("mira: ask sven", "assistant", "otto", START, drew_on=frozenset([CLOSED]))
    items = memory.talk(*messages[:-3], *[hidden] * 45, *messages[-3:], space=OPEN)
    assert read_lines(memory.catalog, items[-2]) == PRINTER
    assert read_lines(memory.catalog, items[-4]) == []


def test_conversations_after_edits_are_those_of_a_rebuilt_index(memory, monkeypatch):
    monkeypatch.setattr(transcripts, "SEGMENT_CHARS", 3000)
    chance, items = random.Random(1), []
    messages = make_messages(chance.choices(CHATTER[:8] + INTERLEAVED, k=120))
    for start in range(0, len(messages), 30):
        items += transcripts.add(memory.catalog, OPEN, "s", messages[start : start + 30]).items
        assert read_lines(memory.catalog, items[-1])
        revisions.remove(memory.catalog, [items.pop(chance.randrange(len(items))).citation])
    before = [read_lines(memory.catalog, item) for item in items[::4]]
    forgetting.purge(memory.catalog, OPEN)
    saved = Catalog(memory.home, None)
    assert [read_lines(saved, item) for item in items[::4]] == before
    shutil.rmtree(memory.home / "cache")
    rebuilt = Catalog(memory.home, None)
    assert [read_lines(rebuilt, item) for item in items[::4]] == before


def test_a_post_is_found_by_its_title_until_that_is_removed(memory):
    memory.talk(*CHATTER[:5])
    memory.talk("Bo: It happens at every start", "Ann: Clear the cache")
    sessions.rename(memory.catalog, ANN, "s2", "Zircon crashes")
    forgetting.purge(memory.catalog, ANN)
    memory.catalog = Catalog(memory.home, None)
    assert "It happens at every start" in memory.relevant("why does zircon crash?")
    sessions.rename(memory.catalog, ANN, "s2", "")
    assert memory.relevant("why does zircon crash?") == []
    forgetting.purge_if_needed(memory.catalog, ANN)
    files = (path for path in memory.home.rglob("*") if path.is_file())
    assert not any(b"zircon" in path.read_bytes().lower() for path in files)


def test_an_answer_ranks_for_its_question_among_other_talk(either):
    asked, answer = PRINTER[0], "otto: mira: peel the orange strip off first"
    either.talk(*make_messages([*CHATTER, asked, *CHATTER[:9], answer, *CHATTER]), space=OPEN)
    either.embed(OPEN)
    found = either.relevant("why are my printed pages blank?", readable=[OPEN], limit=3)
    assert "mira: peel the orange strip off first" in found


def test_unanswered_askings_do_not_outrank_the_answer(either):
    question = "where is the spare key kept?"
    either.talk(f"Bo: {question}", "Cy: under the blue pot", space=OPEN)
    for asker in ("Ann", "Di", "Ann", "Ed"):
        either.talk(f"{asker}: {question}", space=OPEN, at="2025-04-01T12:00")
    either.embed(OPEN)
    hits = either.hits(question, [OPEN], asker=["ann"])
    assert (hits[0].item.text, hits[0].relevant) == ("under the blue pot", True)
    assert [hit.item.author for hit in hits[-2:]] == ["Ann", "Ann"]


def test_the_end_of_a_post_ranks_for_its_title(either):
    either.talk(*make_messages(CHATTER), space=OPEN)
    post = ["Bo: since noon", *["Cy: looking", "Bo: ok"] * 3, "Cy: it was because a cert expired"]
    either.talk(*make_messages(post), space=OPEN)
    sessions.rename(either.catalog, OPEN, "s2", "Gateway 502s")
    either.embed(OPEN)
    found = either.relevant("what caused the gateway 502s?", readable=[OPEN])
    assert {"since noon", "it was because a cert expired"} <= set(found)


def test_a_stated_fact_leads_the_talk_in_a_channel(either):
    talk = ["Bo: is the locker free?", "Cy: my locker is jammed", "Bo: I lost the locker code"]
    either.talk(*make_messages(CHATTER + talk), space=OPEN)
    facts.remember(either.catalog, OPEN, "The locker code is 4120")
    either.embed(OPEN)
    assert either.hits("what is the locker code?", [OPEN])[0].item.kind == "fact"


def test_a_common_word_is_not_taken_for_a_nickname(memory):
    memory.talk("Ubuntu: hello", *[f"Bo: Ubuntu runs on machine {n}" for n in range(20)])
    assert memory.texts("What about Ubuntu here?")[0].startswith("Ubuntu runs")
