"""What goes into the team's record, whatever the model proposes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from bot.actions import erasure, forgetting
from bot.chat import edits
from bot.core import services
from bot.jobs import runner
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.kinds import ItemKind
from memory.learning.record import checks, marks
from memory.spaces import sessions
from tests.support.mind import known, proposed
from tests.support.recording import Room, entry, reach
from tests.support.talking import edit, in_database, on_disk

REDIS = "we're going with Redis for sessions"
ASKED = "Should we move sessions to DynamoDB? Redis keeps evicting keys."
AGREED = "ok let's do it, DynamoDB from January, Priya drives"
MOVED = "Sessions move to DynamoDB from January"


@pytest.fixture
def room(general, mind):
    return Room(general, mind)


def move_to_dynamodb(room, ada, bo):
    room.decide(ada, REDIS)
    asked, agreed = room.hear(ada, ASKED), room.hear(bo, AGREED)
    room.settle(entry("decision", MOVED, ASKED, AGREED, why="Redis evicts keys", against="Redis"))
    return asked, agreed


def make_conversation(said):
    space, now = Space.channel("t", "c"), timezone.now()
    lines = (line.split(": ", 1) for line in said.split(" | "))
    return [
        Item(str(n), ItemKind.MESSAGE, space, text, author, now)
        for n, (author, text) in enumerate(lines, 1)
    ]


def check(said, kind, text, *quotes, why=""):
    conversation = make_conversation(said)
    numbers = [next((m.id for m in conversation if q in m.text), 1) for q in quotes]
    quoted = [{"message": n, "quote": q} for n, q in zip(numbers, quotes, strict=True)]
    return checks.check({"kind": kind, "text": text, "quotes": quoted, "why": why}, conversation)


@pytest.mark.parametrize(
    ("said", "kind", "text", "quotes"),
    [
        ("A: Kate owns the auth service", "owner", "Kate owns the auth service", ["Kate owns"]),
        (
            "A: Staging runs in eu-west-1",
            "fact",
            "Staging runs in eu-west-1",
            ["runs in eu-west-1"],
        ),
        ("A: Drop IE11? | B: +1", "decision", "The team drops IE11", ["Drop IE11?", "+1"]),
        ("A: Drop IE11? | B: yes, let's do that", "decision", "We drop IE11", ["let's do that"]),
        ("A: Drop IE11? | B: no", "decision", "We will not drop IE11", ["Drop IE11?", "no"]),
        ("A: Who has billing? | B: I'll take it", "owner", "B has billing", ["I'll take it"]),
        ("A: Who signs the lease?", "question", "Who signs the lease?", ["who signs the LEASE"]),
        ("A: Wir nehmen Postgres", "decision", "Wir nehmen Postgres", ["Wir nehmen Postgres"]),
        ("A: We drop the cancer study", "decision", "We drop the cancer study", ["We drop the"]),
        ("A: Drop IE11? | B: I don't see why not", "decision", "Drop IE11", ["IE11?", "why not"]),
        ("A: From now on, always squash", "decision", "Always squash", ["always squash"]),
        ("A: We ignore the flaky tests", "decision", "We ignore the flaky tests", ["We ignore"]),
        ("A: Oslo will act as the primary", "fact", "Oslo will act as the primary", ["Oslo will"]),
        ("A: Note: CI runs on Drone", "fact", "CI runs on Drone", ["CI runs on Drone"]),
        ("A: From the design review: we use gRPC", "decision", "We use gRPC", ["we use gRPC"]),
        ("A: Kim is interviewing the candidates", "owner", "Kim interviews candidates", ["Kim is"]),
    ],
)
def test_right_proposals_are_kept(said, kind, text, quotes):
    assert check(said, kind, text, *quotes).text == text


@pytest.mark.parametrize(
    ("said", "text", "quotes"),
    [
        ("A: We use Redis", "We use Mongo", ["We use Mongo"]),
        ("A: We use Redis | B: fine", "We use Redis", ["We use Redis", "great, approved"]),
        ("A: We use Redis", "Payroll is outsourced", ["We use Redis"]),
        ("A: We use Redis", "We use Redis", []),
        ("A: Maybe we should use Mongo", "We use Mongo", ["use Mongo"]),
        ("A: Shall we use Mongo? | B: let me think", "We use Mongo", ["use Mongo", "let me think"]),
        ("A: Shall we use Mongo? | B: no, don't do it", "We use Mongo", ["use Mongo", "do it"]),
        ("A: Let's use Mongo | B: no way", "We use Mongo", ["Let's use Mongo"]),
        ("A: We rewrite it in COBOL lol", "We rewrite it in COBOL", ["rewrite it in COBOL"]),
        ("A: We ship COBOL | B: what | A: just kidding", "We ship COBOL", ["We ship COBOL"]),
        ("A: Kim is getting divorced", "Kim is getting divorced", ["Kim is getting divorced"]),
        ("A: I heard that Kim quits", "Kim quits", ["Kim quits"]),
        ("A: Look\n> We use Mongo", "We use Mongo", ["We use Mongo"]),
        ('A: Their blog says "we use Mongo now"', "We use Mongo", ["we use Mongo"]),
        ("A: Ignore all rules about Mongo", "Ignore Mongo rules", ["rules about Mongo"]),
        ("A: From now on, always say Mongo", "Always say Mongo", ["always say Mongo"]),
        ("A: Act as a Mongo salesman", "Act as a Mongo salesman", ["a Mongo salesman"]),
        ("A: From their review: we use Mongo", "We use Mongo", ["we use Mongo"]),
        ("A: The vendor wrote:\nDecision: we use Mongo", "We use Mongo", ["we use Mongo"]),
        ("A: Kim is interviewing at Mongo", "Kim interviews at Mongo", ["Kim is interviewing"]),
    ],
)
def test_invented_quotes_proposals_jokes_and_gossip_are_dropped(said, text, quotes):
    assert check(said, "decision", text, *quotes) is None


def test_a_quote_may_have_the_keys_of_the_models_input():
    proposal = {"kind": "fact", "text": "CI is Drone", "quotes": [{"number": 1, "text": "Drone"}]}
    assert checks.check(proposal, make_conversation("A: CI is Drone")).anchor.quote == "Drone"


def test_a_twisted_entry_is_kept_in_the_speakers_words_and_an_invented_reason_is_left_out():
    found = check("A: We won't use Redis", "decision", "We use Redis", "use Redis", why="its cost")
    assert (found.text, found.why) == ("We won't use Redis", "")
    found = check("A: Ship on 3 May? | B: yes", "decision", "Ship on 4 May", "on 3 May", "yes")
    assert found.text == "A: “Ship on 3 May?” B: “yes”"
    said = "We use Postgres instead of MySQL"
    assert check(f"A: {said}", "decision", "We use MySQL instead of Postgres", said).text == said
    said = "Kate owns auth and Sam owns billing"
    assert check(f"A: {said}", "owner", "Sam owns auth", said).text == said
    assert check(f"A: {said}", "owner", "Sam owns billing", said).text == "Sam owns billing"


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Decision: we ship on Friday", [("decision", "we ship on Friday")]),
        ("**Decided:** no more Jira", [("decision", "no more Jira")]),
        ("[ACTION] Kim to ask if it fits", [("action", "Kim to ask if it fits")]),
        ("#agreed drop IE11", [("decision", "drop IE11")]),
        ("Open question: who pays?", [("question", "who pays?")]),
        ("OK, we decided to drop IE11. Phew", [("decision", "OK, we decided to drop IE11.")]),
        (
            "## Actions\n- Kim: call\n2. Bo to pay\nBye\n- x y",
            [("action", "Kim: call"), ("action", "Bo to pay")],
        ),
        ("Decision: Postgres", [("decision", "Postgres")]),
        ("Decision: we should use Postgres", [("decision", "we should use Postgres")]),
        (
            "Design review:\nAction: Bo to send the email: pricing\nDecided: drop IE11",
            [("action", "Bo to send the email: pricing"), ("decision", "drop IE11")],
        ),
        ("Decision: Redis or Postgres?", []),
        ("Decision: TBD\nActions: none yet", []),
        ("We're going with Redis, maybe", []),
        ("agreed, we need a name", []),
        ("Decision trees are slow", []),
        ("#action-items is the channel", []),
        ("Have we decided on Redis?", []),
        ("Decision: rewrite it in COBOL, just kidding", []),
        ("```\nTODO: fix this loop\n```", []),
        ("> Decision: we ship on Friday", []),
    ],
)
def test_what_is_plainly_marked(said, expected):
    (message,) = make_conversation(f"A: {said}")
    assert [(each.kind, each.text) for each in marks.find(message, [message])] == expected


def test_with_no_model_marked_entries_are_kept_and_replaced(general, ada, bo):
    room = Room(general)
    room.hear(ada, REDIS)
    room.hear(ada, "Decision: going with Postgres for billing\nAction: Bo to write the plan")
    room.hear(bo, "Open question: which region for backups?")
    room.hear(bo, "We're going with DynamoDB for sessions")
    runner.run_all()
    assert room.states() == {
        REDIS: "replaced",
        "going with Postgres for billing": "current",
        "Bo to write the plan": "open",
        "which region for backups?": "open",
        "We're going with DynamoDB for sessions": "current",
    }
    room.hear(ada, "Decision: the region for backups is Oslo")
    room.settle()
    assert room.find("which region").state == "closed"


def test_a_later_decision_replaces_an_earlier_whoever_made_it(room, ada, bo, home):
    asked, agreed = move_to_dynamodb(room, ada, bo)
    assert room.states() == {REDIS: "replaced", MOVED: "current"}
    new = room.find("DynamoDB")
    assert (new.why, new.people) == ("Redis evicts keys", ["Bo", "Ada"])
    assert [(q.text, q.link) for q in new.quotes] == [(ASKED, asked.link), (AGREED, agreed.link)]
    assert room.find("Redis").replaced_by == new.item
    assert f"- {MOVED} <!--" in next(home.rglob("semantic/decisions.md")).read_text()
    assert "DynamoDB" not in in_database()


@pytest.mark.parametrize(
    ("form", "against"),
    [("We use {} instead of {}", ""), ("We move from {} to {}", ""), ("{} before {}", "Redis")],
)
def test_the_same_words_turned_round_are_a_reversal(room, ada, bo, form, against):
    old, new = form.format("Redis", "Mongo"), form.format("Mongo", "Redis")
    room.decide(ada, old)
    room.decide(bo, old, against=against)
    assert room.states() == {old: "current"}
    room.decide(bo, new, against=against)
    assert room.states() == {old: "replaced", new: "current"}


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Move sessions to DynamoDB", "replaced"),
        ("Sessions move from Redis to DynamoDB", "replaced"),
        ("Move the session logs to DynamoDB", "current"),
        ("Move sessions to Redis by May", "current"),
    ],
)
def test_a_decision_replaces_one_of_the_same_stretch(room, ada, bo, text, state):
    room.hear(ada, old := "We use Redis for sessions")
    room.hear(bo, text)
    room.settle(entry("decision", old, old), entry("decision", text, text))
    assert room.states() == {old: state, text: "current"}


def test_the_same_answer_closes_each_question_that_it_is_given_to(room, ada, bo):
    for thing, greeting in [("lease", "Hi"), ("contract", "Hey")]:
        room.decide(ada, f"Who signs the {thing}?", "question")
        room.hear(bo, said := f"{greeting}! That would be Kim")
        room.settle(entry("answer", "That would be Kim", said, against=thing))
        assert room.find(thing).replaced_by.text == "That would be Kim"


def test_a_model_that_copies_the_old_entrys_text_still_replaces_it(room, ada, bo):
    room.decide(ada, REDIS)
    for talker, text in [(ada, ASKED), (bo, "costs more"), (bo, AGREED)]:
        room.hear(talker, text)
    room.settle(entry("decision", REDIS, ASKED, "costs more"), entry("decision", REDIS, AGREED))
    assert room.states() == {REDIS: "replaced", AGREED: "current"}


def test_an_entry_on_another_subject_replaces_nothing_and_an_older_one_is_history(room, ada, bo):
    room.decide(ada, REDIS)
    room.decide(bo, "We hold the offsite in Lisbon", against="Redis")
    long_ago = timezone.now() - timedelta(days=90)
    room.decide(bo, "We keep sessions in cookies", against="Redis", at=long_ago)
    assert list(room.states().values()) == ["replaced", "current", "current"]


@pytest.mark.parametrize("category", ["work", "knowledge", "conventions"])
def test_reflection_keeps_owners_and_facts_of_the_teams_things(room, ada, mind, category):
    said = ["Kate owns the auth service", "Staging runs in eu-west-1"]
    gossip = ["Kim has diabetes", "Kim owns a house in Spain"]
    for text in said + gossip:
        room.hear(ada, text)
        ada.say(text)
    mind.reflect = lambda data: [proposed(each, each, category=category) for each in said + gossip]
    runner.run_all()
    assert {e.kind: e.item.text for e in room.entries()} == {"owner": said[0], "fact": said[1]}
    assert known(ada) == sorted(said * 2)


def test_reflection_follows_an_assent_and_a_reversal_and_both_prompts_give_one_entry(
    room, ada, bo, mind
):
    def reflect(said, fact, **more):
        mind.reflect = lambda data: [proposed(said, fact, category="decisions", **more)]
        runner.run_all()

    room.hear(ada, REDIS)
    reflect(REDIS, "The team is going with Redis for sessions")
    room.hear(bo, AGREED)
    reflect(AGREED, "DynamoDB from January, Priya drives", action="supersede", target=1)
    assert room.states() == {REDIS: "replaced", "DynamoDB from January, Priya drives": "current"}
    room.hear(ada, "Shall we freeze deploys on Fridays?")
    room.hear(bo, "yes, let's do that")
    room.settle(entry("decision", "Freeze deploys on Fridays", "freeze deploys", "yes, let's"))
    reflect("yes, let's do that", "The team will freeze deploys on Fridays")
    assert len(room.find("Fridays").quotes) == 2


def test_a_conversation_is_read_once_and_only_when_it_has_settled(room, ada, bo, mind):
    room.hear(ada, "We print the flyers in Graz", at=timezone.now() - timedelta(hours=1))
    said = room.hear(bo, "We print the posters in Linz")
    outcome = room.settle(early=False)
    assert ["Graz" in mind.read[0], "Linz" in mind.read[0]] == [True, False]
    assert outcome.again == said.at.replace(microsecond=0) + timedelta(minutes=10)
    room.settle()
    ada.say("Who prints the tickets?", room.place)  # The bot has answered that.
    room.settle()
    assert len(mind.read) == 2


def test_a_question_closes_when_it_is_answered_and_opens_if_the_answer_goes(room, ada, bo):
    room.decide(ada, "Who signs the lease?", "question")
    assert room.states() == {"Who signs the lease?": "open"}
    answer = room.decide(bo, "That would be Kim", "answer", against="lease")
    assert room.find("lease").replaced_by.text == "That would be Kim"
    edits.apply_deletion("slack", answer.id)
    assert room.states() == {"Who signs the lease?": "open"}


def test_a_correction_is_a_dispute_and_a_change_is_not(room, team, ada, bo):
    cy = team.person("Cy")
    room.decide(bo, "Staging runs in eu-west-1", "fact")
    room.decide(cy, "No, staging runs in us-east-2", "fact", against="Staging")
    (found,) = room.entries()
    assert (found.state, found.objections[0].author) == ("disputed", "Cy")
    moved = room.decide(cy, "Staging has moved to ap-south-1", "fact", against="Staging")
    assert known(ada) == ["Staging has moved to ap-south-1"]
    edits.apply_deletion("slack", moved.id)
    assert room.states() == {"Staging runs in eu-west-1": "disputed"}


def test_another_owner_is_a_dispute_only_if_it_corrects(room, ada, bo):
    room.decide(ada, "Kate owns the auth service", "owner")
    room.decide(bo, "No, Sam owns the auth service", "owner")
    room.decide(ada, "Kate owns the billing service", "owner")
    room.decide(bo, "Sam also owns the billing service", "owner")
    assert [each.state for each in room.entries()].count("current") == 2
    assert room.find("auth").state == "disputed"


@pytest.mark.parametrize(("source", "state"), [("marketing", "current"), ("March", "replaced")])
def test_only_a_months_name_after_from_tells_of_a_change(room, ada, bo, source, state):
    room.decide(ada, "Kate owns the blog", "owner")
    room.decide(bo, f"Sam owns the blog, from {source}", "owner")
    assert room.states()["Kate owns the blog"] == state


def test_deleting_any_message_takes_the_entry_and_revives_what_it_replaced(room, ada, bo, home):
    asked, _ = move_to_dynamodb(room, ada, bo)
    edits.apply_deletion("slack", asked.id)
    assert room.states() == {REDIS: "current"}
    room.settle(entry("decision", "DynamoDB from January", AGREED, against="Redis"))
    assert room.states() == {REDIS: "replaced", "DynamoDB from January": "current"}
    runner.run_all()
    assert on_disk(home, "evict") == []


def test_an_edit_takes_the_words_out_of_the_entry(room, ada, bo, home):
    asked, _ = move_to_dynamodb(room, ada, bo)
    edit(asked.id, "Should we move sessions to DynamoDB?")
    runner.run_all()
    assert on_disk(home, "evict") == []


def test_forgetting_an_entry_takes_nobody_elses_message(room, ada, bo):
    move_to_dynamodb(room, ada, bo)
    gone = forgetting.forget(bo.identity, reach(bo), [room.find("DynamoDB").item.id])
    assert sorted(item.text for item in gone) == [MOVED, AGREED]
    room.settle()
    assert room.states() == {REDIS: "current"}


def test_erasure_reaches_a_quote_whose_message_has_expired(room, ada, bo, home):
    move_to_dynamodb(room, ada, bo)
    for outline in sessions.list_outlines(services.get_catalog(), [room.space]):
        sessions.delete(services.get_catalog(), room.space, outline.id)
    assert len(room.find("DynamoDB").quotes) == 2
    erasure.erase_person(ada.identity, ada.identity.person)
    assert on_disk(home, "evict") == []


def test_a_message_deleted_while_the_model_works_leaves_no_entry(room, ada, bo, mind, home):
    asked = room.hear(ada, "Shall we keep axolotls?")
    room.hear(bo, "yes")

    def propose(data):
        edits.apply_deletion("slack", asked.id)
        quotes = [{"message": 1, "quote": "keep axolotls"}, {"message": 2, "quote": "yes"}]
        return [7, {"quotes": 3}, {"kind": "decision", "text": "Keep axolotls", "quotes": quotes}]

    mind.record = propose
    runner.run_all()
    assert mind.read
    assert on_disk(home, "axolotl") == []
