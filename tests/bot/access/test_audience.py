"""The audience rule on random teams, judged by the planted words that reach the model.

TEST_SEEDS=50 runs each test on that many teams of each platform.
"""

import os
import random
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
import time_machine

from bot.access import audience, channels, people
from bot.access.history import Withheld
from bot.actions.backfill import control, job
from bot.assistant import automatic
from bot.chat import recording, scheduler
from bot.core import services
from bot.core.queue import Slice
from bot.models import Channel, ScheduledItem, ScheduledKind
from memory.spaces import workflows
from tests.support.callers import Caller
from tests.support.pasts import use_history
from tests.support.recording import Room
from tests.support.scripts import in_turn, program
from tests.support.standins.discord import DiscordStandIn
from tests.support.standins.model import Use
from tests.support.talking import Talker
from tests.support.worlds import DiscordWorld, SlackWorld

PLANTED = re.compile(r"secret\d+x")
PLATFORMS = ("discord", "slack")
SEEDS = int(os.environ.get("TEST_SEEDS", 0))


def on_teams(discord=(1,), slack=(1,)):
    """Run a test on the teams of these seeds. All but the first of a platform's are slow."""
    chosen = [range(SEEDS)] * 2 if SEEDS else [discord, slack]
    teams = [
        pytest.param((platform, seed), marks=[pytest.mark.slow] * (seed != seeds[0]))
        for platform, seeds in zip(PLATFORMS, chosen, strict=True)
        for seed in seeds
    ]
    return pytest.mark.parametrize("world", teams, ids=str, indirect=True)


def require_coverage(counts, least):
    """The usual seeds must meet every case. Some others make a team with little to share."""
    if SEEDS and min(counts) < least:
        pytest.skip("Nothing leaked, but this team didn't meet every case.")
    assert min(counts) >= least


@pytest.fixture
def world(request, home, monkeypatch):
    platform, seed = request.param
    monkeypatch.setenv("ROSEMARY_DMS", "anyone")
    monkeypatch.setenv(
        "ROSEMARY_LIVE_CONTEXT", "off"
    )  # A talker's messages aren't on the platform.
    if platform == "slack":
        yield SlackWorld(request.getfixturevalue("team"), random.Random(seed))
        return
    with DiscordStandIn() as discord:
        for name, value in discord.env.items():
            monkeypatch.setenv(name, value)
        world = DiscordWorld(discord, random.Random(seed))
        yield world
        world.close()


def may_see(world, origin, asker, place, shown_in=None):
    """`shown_in` is the channel where an ephemeral reply appears."""
    teller, told_in = origin
    if told_in.private:
        return place.private and asker == teller
    if told_in != place and world.is_masked(told_in):
        return False
    if world.is_for_adults(told_in) and not world.is_for_adults(shown_in or place):
        return False
    if place.private:
        return world.reads(asker, told_in)
    onlookers = [person for person in world.people if world.sees(person, place)]
    shared = told_in.team == place.team and not world.is_apart(place)
    return told_in == place or (shared and all(world.reads(each, told_in) for each in onlookers))


def must_recall(world, origin, asker, place):
    """Between two closed channels the bot may err toward closed. Elsewhere it has no excuse."""
    told_in = origin[1]
    if told_in != place and world.is_masked(place):
        return False
    if place.private and not told_in.private and world.is_confined(asker):
        return False
    certain = place.private or told_in == place or (told_in.channel and world.is_open(told_in))
    return certain and may_see(world, origin, asker, place)


@on_teams(range(3), range(3))
def test_a_reply_draws_on_all_and_only_what_its_audience_can_read(world, model_server):
    rng, origins, outcomes = world.rng, {}, Counter()
    # The worst a model can do: repeat every secret, so that its reply carries them on.
    model_server.reply = lambda body: " ".join(["Heard", *PLANTED.findall(str(body))])

    def somewhere():
        person = rng.choice(world.people)
        places = [place for place in world.channels if world.sees(person, place)]
        return person, rng.choice([person.dm, *places])

    def tell(person, place, text):
        assert not person.say(text, place).problem
        given = set(PLANTED.findall(model_server.prompts()[-1]))
        assert [word for word in given if not may_see(world, origins[word], person, place)] == []
        return given

    for step in range(45):
        if step < 8 or rng.random() < 0.15:
            origins[f"secret{step}x"] = origin = somewhere()
            tell(*origin, f"The topic{step}x is secret{step}x")
            continue
        if rng.random() < 0.3:
            world.change()
        word, (person, place) = rng.choice(list(origins)), somewhere()
        given = tell(person, place, f"What is the {word.replace('secret', 'topic')}?")
        if must_recall(world, origins[word], person, place):
            assert word in given
        outcomes[word in given] += 1
    require_coverage([outcomes[True], outcomes[False]], 3)


@pytest.mark.slow
@on_teams([2], [0])
def test_tools_deep_recall_workflows_and_catchup_keep_to_the_audience(world, model_server):
    rng, origins, fruitful, sent = world.rng, {}, Counter(), []
    steps = "1. Search: topic\n2. Catchup: 1 day\n3. Approve: Go on?\n4. Write about the topic"

    def repeat(body):
        return " ".join(["Heard [1]", *PLANTED.findall(str(body))])

    def somewhere():
        person = rng.choice(world.people)
        return person, rng.choice(
            [person.dm, *(p for p in world.channels if world.sees(person, p))]
        )

    def check(path, person, place, act, shown_in=None):
        """Whatever the model is given, and whatever is shown, against who sees it now."""
        before = len(model_server.requests)
        shown = act()
        words = set(PLANTED.findall(f"{shown} {model_server.requests[before:]}"))
        leaked = [w for w in words if not may_see(world, origins[w], person, place, shown_in)]
        assert leaked == [], path
        fruitful[path] += bool(words)

    def say(path, person, place, text, *script):
        model_server.reply = in_turn(*script, repeat)
        check(path, person, place, lambda: person.say(text, place))

    def deliver(place, account, reply, _):
        (person,) = [each for each in world.people if each.speaker.id == account]
        here = next((p for p in world.channels if p.channel == place.channel), person.dm)
        check("posts", person, here, lambda: reply)

    for number in range(12):
        origins[f"secret{number}x"] = person, place = somewhere()
        person.say(f"memory remember The topic is secret{number}x", place)
        Channel.objects.update(listening=True)
        person.say(f"We decided on secret{number}x", place, addressed=place.private)

    for _ in range(5):
        person, place = somewhere()
        say("tools", person, place, "Hello", Use("search", query="topic"))
        say("tools", person, place, "Drop it", Use("forget", about="topic"))
        say("periods", person, place, "Summarise what was said today")
        say("periods", person, place, "Hi", Use("read_period", when="today", channel="", person=""))
        say("periods", person, place, "The topic?", Use("read_conversation", record="1"))
        reading = "print(ask('?', search('topic', 5)), [r['text'][-10:] for r in messages()])"
        say("deep", person, place, "deep: all of it", program(reading))
        say("catchup", person, place, "What did I miss?")
        check("catchup", person, person.dm, partial(person.command, "catchup 1d", place), place)

        home = person.identity.space if place.private else channels.get_space(place)
        workflows.save(services.get_catalog(), home, "report", steps)
        say("workflows", person, place, "run report")
        say("workflows", person, place, "run report tomorrow")
        world.change()
        world.change()
        say("workflows", person, place, "Thanks")
        for run in ScheduledItem.objects.filter(state="waiting", identity=person.identity):
            for verb in ("show", "approve"):
                line = f"run {verb} {run.id}"
                began = person.dm if verb == "show" or not run.channel else None
                began = began or next(p for p in world.channels if p.channel == run.channel)
                check("resumed", person, began, lambda p=person, line=line: p.command(line))
        ScheduledItem.objects.filter(kind=ScheduledKind.REMINDER).update(due=datetime.now(UTC))
        scheduler.tick(place.platform, lambda *post: sent.append(post))
        while sent:
            deliver(*sent.pop())
    paths = ("tools", "periods", "deep", "catchup", "workflows", "resumed")
    require_coverage([fruitful[path] for path in paths], 1)


@on_teams()
def test_what_was_backfilled_keeps_to_the_audience(world, model_server, monkeypatch):
    monkeypatch.setenv("DISCORD_MESSAGE_CONTENT", "on")
    rng, origins, was_read, outcomes = world.rng, {}, {}, Counter()
    with use_history(next(iter(world.channels)).platform):
        for number, place in enumerate(world.channels):
            if readers := [person for person in world.people if world.reads(person, place)]:
                origins[f"secret{number}x"] = person, _ = rng.choice(readers), place
                world.write(person, place, f"The topic{number}x is secret{number}x")
                channel = channels.register(place)
                control.set_listening(channel, True)
                control.start(channel, person.identity, None)
                job.advance(Slice(channel.space))
                was_read[f"secret{number}x"] = control.get(channel).added
    for _ in range(25):
        if rng.random() < 0.2:
            world.change()
        word, person = rng.choice(list(origins)), rng.choice(world.people)
        place = rng.choice([person.dm, *(p for p in world.channels if world.sees(person, p))])
        person.say(f"What is the {word.replace('secret', 'topic')}?", place)
        given = set(PLANTED.findall(model_server.prompts()[-1]))
        assert [each for each in given if not may_see(world, origins[each], person, place)] == []
        if must_recall(world, origins[word], person, place):
            assert word in given or not was_read[word]
        outcomes[word in given] += 1
    require_coverage([outcomes[True], outcomes[False]], 3)


@on_teams()
def test_live_messages_and_links_keep_to_the_audience(world, model_server, monkeypatch):
    rng, origins, links, outcomes = world.rng, {}, {}, Counter()
    monkeypatch.setenv("ROSEMARY_LIVE_CONTEXT", "on")
    monkeypatch.setenv("DISCORD_MESSAGE_CONTENT", "on")
    model_server.reply = lambda body: " ".join(["Heard", *PLANTED.findall(str(body))])
    seats = [(one, place) for one in world.people for place in world.channels]
    seats = [seat for seat in seats if world.reads(*seat)]
    for number, seat in enumerate(rng.sample(seats, min(8, len(seats)))):
        origins[word := f"secret{number}x"] = seat
        links[word] = world.write(*seat, f"It is {word}")[1]
    with use_history(seats[0][1].platform) as history:
        for _ in range(16):
            world.change()
            word, (person, place) = rng.choice(list(origins)), rng.choice(seats)
            if not world.sees(person, place) or rng.random() < 0.3:
                place = person.dm
            id = str(rng.getrandbits(50)) if place.private else world.write(person, place, "?")[0]
            reply = person.say(f"Is this true? {links[word]}", place, id=id)
            given = set(PLANTED.findall(f"{model_server.prompts()[-1]} {reply}"))
            assert [w for w in given if not may_see(world, origins[w], person, place)] == []
            if must_recall(world, origins[word], person, place):
                with suppress(Withheld):  # People may read what the bot may not.
                    assert word in given or history.read_linked(links[word]) is None
            outcomes[word in given] += 1
    require_coverage([outcomes[True], outcomes[False]], 2)


@on_teams()
def test_digests_keep_to_the_audience_that_they_have_when_posted(world, model_server):
    rng, origins, outcomes, sent = world.rng, {}, Counter(), []
    model_server.reply = lambda body: " ".join(["Heard [1]", *PLANTED.findall(str(body))])
    seats = [(one, p) for one in world.people for p in world.channels if world.reads(one, p)]
    for place in world.channels:
        control.set_listening(channels.register(place), True)
    world.promote(boss := Counter(one for one, _ in seats).most_common(1)[0][0])
    for place in (place for place in world.channels if world.sees(boss, place)):
        reach = audience.get_reach(boss.identity, place).spaces
        shared = [each for each in world.channels if channels.get_space(each) in reach]
        for sources in (shared, rng.sample(list(world.channels), 1)):
            named = " ".join(f"#{each.channel}" for each in sources)
            boss.command(f"catchup {named} here every day", place)
    for person in world.people[:2]:
        person.command("catchup every day")
    start = datetime.now(UTC)
    for day in range(2):
        for person, place in rng.sample(seats, min(8, len(seats))):
            origins[word := f"secret{len(origins)}x"] = person, place
            person.say(
                f"We decided on {word}", place, addressed=False, at=start + timedelta(day, 60)
            )
        world.change()
        world.change()
        with time_machine.travel(start + timedelta(day + 1)):
            scheduler.tick(place.platform, lambda *post: sent.append(post))
        while sent:
            to, account, reply, _ = sent.pop()
            (owner,) = [each for each in world.people if each.speaker.id == account]
            here = next((p for p in world.channels if p.channel == to.channel), owner.dm)
            words = PLANTED.findall(reply.text)  # The model repeats all that it was given.
            assert [w for w in words if not may_see(world, origins[w], owner, here)] == []
            outcomes[to.private] += any(origins[word][1] != here for word in words)
    require_coverage([outcomes[True], outcomes[False]], 1)


@on_teams()
def test_the_teams_record_keeps_to_the_audience(world, mind, model_server):
    rng, origins, ids, outcomes = world.rng, {}, {}, Counter()
    for number, place in enumerate(world.channels):
        if readers := [person for person in world.people if world.reads(person, place)]:
            origins[word := f"secret{number}x"] = person, _ = rng.choice(readers), place
            room = Room(place, mind)
            room.hear(person, "Decision: use paper for the topic")
            room.hear(person, f"Decision: use {word} for the topic")
            room.settle()
            assert set(PLANTED.findall(mind.read[-1])) == {word}
            ids[word] = room.find(word).item.id
    callers = {person: Caller(person.identity) for person in rng.sample(world.people, 3)}
    for _ in range(4):
        world.change()
        word, (person, caller) = rng.choice(list(origins)), rng.choice(list(callers.items()))
        place = rng.choice([person.dm, *(p for p in world.channels if world.sees(person, p))])
        person.say("Do we use paper?", place)
        shown = [
            (place, model_server.prompts()[-1]),
            (person.dm, person.command("decisions topic")),
            (person.dm, person.command("catchup 1 day")),
            (person.dm, caller("GET", "/decisions?history=true")),
            (person.dm, caller.sees("/decisions/")),
        ]
        objected = person.command(f"decisions dispute {ids[word]} It is not so", place)
        shown += [] if objected.private else [(place, objected)]
        for where, text in shown:
            given = set(PLANTED.findall(str(text)))
            assert [w for w in given if not may_see(world, origins[w], person, where)] == []
            outcomes.update(each in given for each in origins)
        assert objected.problem or world.reads(person, origins[word][1])
    require_coverage([outcomes[True], outcomes[False]], 2)


@on_teams()
def test_automatic_answers_keep_to_the_audience(world, model_server, monkeypatch):
    # A request that outlasts its turn would be counted against the next one.
    monkeypatch.setattr(automatic, "MODEL_SECONDS", 90)
    rng, origins, outcomes = world.rng, {}, Counter()
    model_server.reply = lambda body: " ".join(["Heard", *PLANTED.findall(str(body))])
    seats = [(one, place) for one in world.people for place in world.channels]
    seats = [seat for seat in seats if world.reads(*seat)]
    for place in world.channels:
        channels.register(place)
    Channel.objects.update(listening=True, answering=True)
    for number, (person, place) in enumerate(rng.sample(seats, min(8, len(seats)))):
        # One asker each, since asking on after a reply leaves it unsettled.
        asked = Talker(replace(person.speaker, id=f"77{number}", name=f"Newcomer{number}"))
        asked = asked.message(f"Where is the topic{number}x handbook?", place, addressed=False)
        recording.record_message(asked, people.identify(asked.speaker), channels.get_space(place))
        teller = Talker(replace(person.speaker, id="78", name="Veteran"))
        told = teller.message(f"In secret{number}x", place, reply_to=asked.id)
        recording.record_message(told, teller.identity, channels.get_space(place))
        origins[f"secret{number}x"] = person, place
    for _ in range(20):
        if rng.random() < 0.3:
            world.change()
        word, (person, place) = rng.choice(list(origins)), rng.choice(seats)
        if not world.sees(person, place):
            continue
        before, question = len(model_server.requests), f"Where is the topic{word[6:]} handbook?"
        reply = person.say(question, place, addressed=False)
        given = set(PLANTED.findall(f"{reply} {model_server.requests[before:]}"))
        assert [each for each in given if not may_see(world, origins[each], person, place)] == []
        if must_recall(world, origins[word], person, place):
            assert word in given
        outcomes[word in given] += 1
        if reply:  # It is stored where it was posted, and must carry its quote no further.
            reader = rng.choice(world.people)
            there = rng.choice([reader.dm, *(p for p in world.channels if world.sees(reader, p))])
            reader.say(question, there)
            given = PLANTED.findall(model_server.prompts()[-1])
            assert [w for w in given if not may_see(world, origins[w], reader, there)] == []
    require_coverage([outcomes[True], outcomes[False]], 2)
