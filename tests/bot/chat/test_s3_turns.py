"""A turn on S3: how few requests it makes, and what it still notices with so few."""

import time
from types import SimpleNamespace

import pytest

from bot.access import channels
from bot.actions import conversations
from bot.core import services
from bot.events import Attachment
from memory.formats import layout
from memory.index import catalog as catalogs
from memory.index import tenant
from memory.index.catalog import Catalog
from memory.spaces import facts, instructions, lookup, preferences, sessions, transcripts
from memory.storage import glance
from memory.storage.s3 import S3Backend
from memory.upkeep import forgetting
from tests.bot.chat.test_live import room  # noqa: F401
from tests.support.callers import Caller
from tests.support.places import say
from tests.support.standins.s3 import S3StandIn
from tests.support.talking import deliver

MOST_REQUESTS = 12
QUESTION = "And where is that boat moored?"
ANSWER = "The boat is moored at Kingfisher Quay."


@pytest.fixture(autouse=True)
def bucket(home, monkeypatch):
    with S3StandIn() as server:
        for name, value in (server.env | {"ROSEMARY_STORAGE": "s3://memory"}).items():
            monkeypatch.setenv(name, value)
        # No sweep comes by the clock: `rest` brings one.
        monkeypatch.setattr(tenant, "SWEEP_SECONDS", 3600)
        monkeypatch.setattr(glance, "LISTING_SECONDS", 3600)
        yield server


@pytest.fixture
def elsewhere(bucket, tmp_path):
    """Another machine's view of the bucket."""
    return Catalog(tmp_path / "elsewhere", None, backend=S3Backend("memory", ""))


@pytest.fixture
def pass_hours(monkeypatch):
    """Give a function that makes every listing too old to trust."""
    ahead = []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(ahead))
    for module in (glance, tenant):
        monkeypatch.setattr(module, "time", clock)
    return lambda: ahead.append(7200)


def rest():
    """Make a sweep due, as the time between two messages does."""
    for index in services.get_catalog().indexes.values():
        index.next_sweep = 0


def fill(space):
    """Give the space many files that the question brings into the prompt."""
    catalog = services.get_catalog()
    facts.remember(catalog, space, ANSWER)
    for number in range(8):
        session = sessions.start(catalog, space, f"Outing {number}").id
        say(catalog, space, session, f"The boat was moored at buoy {number}.")


def find_holders(bucket, words):
    return [key for key, data in bucket.objects.items() if words.encode() in data]


@pytest.mark.parametrize("surface", ["dm", "mention", "api"])
def test_a_turn_makes_few_requests(surface, bucket, room, ada, bo, model_server):  # noqa: F811
    caller, model_server.reply = Caller(ada.identity), ANSWER
    preferences.update(services.get_catalog(), ada.identity.space, {"language": "English"})
    room.ask(bo, "The boat needs paint.")
    room.write(bo, "Who moved it?")
    for space in (ada.identity.space, channels.get_space(room.place)):
        fill(space)
    ask = {
        "dm": lambda: ada.say(QUESTION),
        "mention": lambda: room.ask(ada, QUESTION),  # Each begins a thread, and so a session.
        "api": lambda: caller("POST", "/chat", {"message": QUESTION}),
    }[surface]
    ask()
    for begins_session in (False, False, True):
        if begins_session:
            for session in sessions.list_outlines(services.get_catalog(), [ada.identity.space]):
                conversations.close(session.space, session.id)
        rest()
        bucket.requests.clear()
        ask()
        assert "buoy 7" in model_server.prompts()[-1]
        assert len(bucket.requests) <= MOST_REQUESTS, bucket.requests


def test_an_old_listing_is_renewed_in_one_request(bucket, ada, model_server, pass_hours):
    fill(ada.identity.space)
    ada.say(QUESTION)
    pass_hours()
    bucket.requests.clear()
    ada.say(QUESTION)
    assert len(bucket.requests) <= MOST_REQUESTS, bucket.requests


def test_an_answer_with_no_model_makes_as_few(bucket, ada):
    fill(ada.identity.space)
    ada.say(QUESTION)
    rest()
    bucket.requests.clear()
    assert "Kingfisher" in ada.say(QUESTION).text
    assert len(bucket.requests) <= MOST_REQUESTS, bucket.requests


def test_a_turn_sees_what_another_machine_has_just_written(ada, elsewhere, prompt_for):
    space = ada.identity.space
    fill(space)
    ada.say(QUESTION)
    forgetting.forget(elsewhere, lookup.list_by_kind(elsewhere, [space], "fact"))
    facts.remember(elsewhere, space, "The boat is moored at Heron Wharf.")
    preferences.update(elsewhere, space, {"language": "Welsh"})
    prompt = prompt_for(ada, QUESTION)
    assert ("Heron" in prompt, "Welsh" in prompt, "Kingfisher" in prompt) == (True, True, False)


def test_instructions_withdrawn_while_a_file_is_read_are_not_followed(
    ada, general, elsewhere, model_server
):
    space, scope = channels.get_space(general), instructions.Scope.CHANNEL
    instructions.write(elsewhere, space, scope, "Answer in limericks.")
    ada.say("Hello.", general)
    assert "limericks" in model_server.prompts()[-1]

    def fetch():
        instructions.write(elsewhere, space, scope, "")
        return b"Bring oars."

    deliver(ada.message(QUESTION, general, attachments=(Attachment("a.txt", 11, fetch, "F1"),)))
    assert "oars" in model_server.prompts()[-1]
    assert "limericks" not in model_server.prompts()[-1]


@pytest.mark.parametrize("in_channel", [False, True])
def test_what_another_machine_forgets_while_the_model_writes_is_not_stored(
    in_channel, bucket, ada, bo, general, elsewhere, model_server
):
    bo.say("Hello.", general)
    space = channels.get_space(general)
    fact = facts.remember(elsewhere, space if in_channel else ada.identity.space, ANSWER)

    def reply(_):
        forgetting.forget(elsewhere, [fact])
        return ANSWER

    model_server.reply = reply
    ada.say(QUESTION)
    assert "Kingfisher" in model_server.prompts()[-1]
    assert not find_holders(bucket, "Kingfisher")


def test_what_is_deleted_by_hand_during_a_slow_answer_is_not_stored(
    bucket, ada, model_server, pass_hours
):
    facts.remember(services.get_catalog(), ada.identity.space, ANSWER)
    [key] = find_holders(bucket, "Kingfisher")

    def reply(_):
        del bucket.objects[key]
        pass_hours()
        return ANSWER

    model_server.reply = reply
    ada.say(QUESTION)
    assert "Kingfisher" in model_server.prompts()[-1]
    assert not find_holders(bucket, "Kingfisher")


def test_an_earlier_reply_is_not_repeated_once_its_source_is_forgotten(bucket, ada, model_server):
    catalog, space = services.get_catalog(), ada.identity.space
    source = say(catalog, space, sessions.start(catalog, space).id, ANSWER)
    model_server.reply = ANSWER
    ada.say(QUESTION)

    def reply(_):
        forgetting.forget(catalog, [source])
        return ANSWER

    model_server.reply = reply
    ada.say("Thanks!")  # Nothing is searched for, so only the reply has the words.
    assert model_server.prompts()[-1].count("Kingfisher") == 1
    assert not find_holders(bucket, "Kingfisher")


def test_a_hand_edit_outlives_a_turn_that_had_not_seen_it(bucket, ada, elsewhere, model_server):
    space, session = ada.identity.space, ada.say("I live in Oslo.").session
    key = layout.get_segment_key(space, session, 1)

    def edit(old, new):
        bucket.objects[key] = bucket.objects[key].replace(old, new)
        return "OK."

    edit(b"Oslo", b"Bergen")
    model_server.reply = lambda _: edit(b"live", b"work")
    ada.say("Noted?")
    said = [item.text for item in transcripts.read(elsewhere, space, session, [space]).items]
    assert said[::2] == ["I work in Bergen.", "Noted?"]
    assert len(said) == 4


@pytest.mark.parametrize("is_large", [False, True])
def test_a_hand_edit_reaches_the_prompt(is_large, bucket, ada, prompt_for, monkeypatch):
    fill(ada.identity.space)
    ada.say(QUESTION)
    if is_large:  # No turn sweeps it, and its last listing is too old to trust.
        monkeypatch.setattr(catalogs, "SWEPT_ON_USE", 0)
        monkeypatch.setattr(catalogs, "ONE_LISTING", 0)
        monkeypatch.setattr(glance, "LISTING_SECONDS", 0)
    else:
        rest()
    [key] = find_holders(bucket, "Kingfisher")
    bucket.objects[key] = bucket.objects[key].replace(b"Kingfisher", b"Heron")
    prompt = prompt_for(ada, QUESTION)
    assert ("Heron" in prompt, "Kingfisher" in prompt) == (True, False)
