"""Telling a repeated question from a look-alike, and its answer from the talk around it."""

from datetime import UTC, datetime, timedelta

import pytest

from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.search.repeats import finding
from memory.spaces import transcripts
from memory.spaces.transcripts import Message

HELP, CLOSED = Space.channel("acme", "help"), Space.channel("acme", "closed")
START = datetime(2024, 3, 1, tzinfo=UTC)
ASKED = "Bo: How do I rotate the API key?"


@pytest.fixture
def ask(tmp_path_factory):
    def ask(lines, question="How can I rotate the API key?", embedder=None):
        catalog = Catalog(tmp_path_factory.mktemp("home"), embedder)
        said = (line.split(": ", 1) for line in lines)
        messages = [
            Message(text, "user", who, START + timedelta(seconds=20 * n), f"m{n}", speaker=who)
            for n, (who, text) in enumerate(said)
        ]
        transcripts.add(catalog, HELP, "march", messages)
        asked = Item("new", ItemKind.MESSAGE, HELP, question, "Zoe", START + timedelta(days=30))
        found = finding.choose(asked, finding.find_repeats(catalog, [HELP], asked, question))
        return [each.text for each in found.answer] if found else []

    return ask


@pytest.mark.parametrize(
    ("later", "answer"),
    [
        (["Ada: Run keyctl"], ["Run keyctl"]),
        ([], []),
        (["Ada: @Bo #security is a better place for that"], []),
        (["Ada: No idea, sorry"], []),
        (["Ada: Same problem here"], []),
        (["Ada: Which key do you mean?"], []),
        (["Ada: @Cy lunch is here", "Cy: Coming"], []),
        (["Ada: Run keyctl", "Bo: That didn't work"], []),
        (["Ada: Run keyctl", "Bo: no luck", "Cy: @Bo use the console"], ["@Bo use the console"]),
        (["Ada: Run keyctl", "Bo: ok, will try"], ["Run keyctl"]),
        (["Ada: Run keyctl", "Bo: How do I do that?"], []),
        (["Ada: Run keyctl", "Bo: It has no such option"], []),
        (["Ada: Run keyctl", "Bo: Thanks, but that is for SSH"], []),
        (["Ada: Run keyctl", "Bo: Thanks anyway"], []),
        (["Ada: @Bo keyctl", "Bo: As root?", "Bo: That worked"], ["@Bo keyctl"]),
        (["Ada: @Bo keyctl", "Bo: How?", "Ada: @Bo not sure", "Bo: Thanks"], []),
        (["Ada: @Bo please join #security for that"], []),
        (["Cy: Pizza is here"], []),
        (["Cy: @Bo +1, I need this too"], []),
        (["Cy: @Bo Ada might know"], []),
        (["Ada: keyctl?", "Bo: Thanks, that worked"], ["keyctl?"]),
        (
            ["Bo: Solved it, the console has a Rotate button"],
            ["Solved it, the console has a Rotate button"],
        ),
        (["Cy: Pizza is here", "Di: Yay pizza", "Ed: On my way"], []),
        (["Cy: Pizza is here", "Di: Yay pizza", "Ada: Bo: run keyctl"], ["Bo: run keyctl"]),
        (
            ["Ada: Run keyctl", "Bo: Thanks! Where is the wiki?", "Ada: Bo: on Notion"],
            ["Run keyctl"],
        ),
        (
            ["Ada: Run keyctl", "Bo: Thanks", "Cy: @Bo keyctl is deprecated, use the console"],
            ["Run keyctl", "@Bo keyctl is deprecated, use the console"],
        ),
    ],
)
def test_the_answer_is_told_from_the_talk_around_it(ask, later, answer):
    assert ask([ASKED, *later]) == answer


def test_many_unanswered_askings_do_not_hide_the_answer(ask):
    lines = [ASKED, "Ada: @Bo run keyctl", *(ASKED.replace("Bo", f"U{n}") for n in range(20))]
    assert ask(lines) == ["@Bo run keyctl"]


def test_the_later_of_two_answers_is_given(ask):
    lines = [ASKED, "Ada: @Bo run keyctl", ASKED.replace("Bo", "Cy"), "Di: @Cy use the console"]
    assert ask(lines) == ["@Cy use the console"]


@pytest.mark.parametrize(
    ("earlier", "new"),
    [
        (
            "How do I get access to the staging database?",
            "How do I get access to the production database?",
        ),
        ("How do I install the CLI?", "How do I uninstall the CLI?"),
        ("How do I convert CSV to JSON?", "How do I convert JSON to CSV?"),
        ("Build fails with ERR-4471, what do I do?", "Build fails with ERR-4472, what do I do?"),
        ("What's the office wifi password?", "What's the office guest wifi password?"),
        ("How do I deploy without Docker?", "How do I deploy with Docker?"),
        ("Why isn't my USB drive mounting?", "How do I stop my USB drive from mounting?"),
        (
            "I'm root in a shell, how do I log in as user?",
            "I'm user in a shell, how do I log in as root?",
        ),
        ("Can we refund more than the amount?", "Can we refund less than the amount?"),
        ("Can I overload the () operator?", "Can I overload the [] operator?"),
        ("Who syncs Debian packages into Ubuntu?", "Who syncs Ubuntu packages into Debian?"),
        ("When is the weekly standup?", "Where is the weekly standup?"),
        ("How do I rotate the API key?", "How often should we rotate the API key?"),
        ("Is the staging server down?", "Is the staging server down?"),
        ("Anyone up for lunch at the food trucks?", "Anyone up for lunch at the food trucks?"),
    ],
)
def test_a_look_alike_or_a_passing_question_is_no_repeat(ask, local_model, earlier, new):
    for model in (None, local_model):
        assert ask([f"Bo: {earlier}", "Ada: @Bo see the wiki"], new, model) == []


def test_the_embedding_model_finds_other_words(ask, local_model):
    lines, new = (
        ["Bo: Who owns the auth service?", "Ada: Kate does"],
        "who is the owner of the auth service",
    )
    assert ask(lines, new, local_model) == ["Kate does"]


@pytest.mark.parametrize(("readable", "first"), [([HELP], "Cy"), ([HELP, CLOSED], "Bo")])
def test_only_a_reply_that_may_be_read_puts_an_asking_behind(memory, readable, first):
    question = "How do I rotate the API key?"
    memory.talk(f"Bo: {question}", space=HELP, at="2024-03-01T12:00")
    (later,) = memory.talk(f"Cy: {question}", space=HELP, at="2024-03-02T12:00")
    details = {"answers": later.id, "quoted": True}
    reply = Message("Run keyctl", "assistant", drew_on=frozenset([CLOSED]), details=details)
    transcripts.add(memory.catalog, HELP, later.session, [reply])
    asked = Item("new", ItemKind.MESSAGE, HELP, question, "Zoe", START + timedelta(days=30))
    found = finding.find_repeats(memory.catalog, readable, asked, question)
    assert found[0].question.author == first
