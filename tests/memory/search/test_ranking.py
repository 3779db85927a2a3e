from datetime import UTC, datetime

import pytest

from benchmarks import conversations, recall, stores
from memory.context import builder
from memory.context.turn import Turn
from memory.errors import InvalidInput
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.search import ranking
from memory.search.query import Query
from memory.search.scoring import network
from memory.spaces import facts
from memory.spaces.transcripts import Message

ANN = Space.person("ann")
OPEN, OTHER, CLOSED = (Space.channel("t", name) for name in ("open", "other", "closed"))
CHATTER = ["Ann: Lovely weather today", "Bo: The bus was late again", "Ann: I made soup for lunch"]


@pytest.mark.parametrize(
    ("question", "asker", "author"),
    [
        ("Where did Benedict go on holiday?", "", "Benedict"),
        ("Where did Ben go on holiday?", "", "Benedict"),
        ("Where did Kate go on holiday?", "", "xx_emi"),
        ("where did I go on holiday?", "benedict", "Benedict"),
        ("where did I go on holiday?", "xx_emi", "xx_emi"),
    ],
)
def test_the_person_asked_about_comes_first(either, question, asker, author):
    either.talk("xx_emi: Hi, I'm Kate", "Benedict: Hello Kate", *CHATTER)
    either.talk("Benedict: I went to Malta on holiday")
    either.talk("xx_emi: I went to Crete on holiday")
    either.embed()
    first = either.hits(question, asker=[asker])[0].item
    assert (first.author, "holiday" in first.text) == (author, True)


@pytest.mark.parametrize("question", ["Car trouble?", "any Python trouble?"])
def test_a_word_that_begins_a_name_is_still_a_keyword(memory, question):
    memory.talk("Carol: Good soup", "pythonista: Nice bus")
    memory.talk("Bo: My car and my python are both ill")
    assert memory.relevant(question) == ["My car and my python are both ill"]


def test_a_prompt_has_the_part_of_a_long_message_that_matched(memory):
    memory.talk("We packed the boxes and labelled them by room. " * 40 + "The gate code is 9058.")
    context = builder.build(memory.catalog, Turn("what is the gate code?", [ANN], [ANN]))
    assert "The gate code is 9058." in context.messages[-1]["content"]


def test_an_answer_is_found_through_its_question(either):
    either.talk(*CHATTER * 5, "Bo: What is the gate code?", "Ann: 9058", *CHATTER * 5)
    either.embed()
    assert "9058" in either.texts("what is the gate code?", limit=2)


def test_a_long_reply_does_not_bury_what_the_person_said(either):
    advice = "Before you decide about the lease, read the lease and compare the rent. " * 6
    for said in ("Is the lease fair?", "I decided to renew the lease", "Thanks for the help"):
        either.talk(said, Message(advice + said[:4], "assistant"))
    either.embed()
    assert either.texts("what did I decide about the lease?")[0] == "I decided to renew the lease"


def test_a_stated_fact_leads_the_talk_around_it(either):
    either.talk("Is the locker free?", "My locker is jammed", "I lost the locker key", *CHATTER)
    facts.remember(either.catalog, ANN, "My locker number is 412")
    either.embed()
    assert either.hits("what is my locker number?")[0].item.kind == "fact"


def test_filters_narrow_the_results(memory):
    memory.talk("Ann Lee: budget one", space=OPEN, at="2025-01-10T12:00")
    memory.talk("Bo: budget two", space=OTHER, at="2025-02-10T12:00")
    facts.remember(memory.catalog, ANN, "budget three")

    def found(**filters):
        return {text[7:] for text in memory.texts("budget", readable=[ANN, OPEN, OTHER], **filters)}

    february = datetime.fromisoformat("2025-02-01")
    assert found() == {"one", "two", "three"}
    assert found(kinds=["fact"]) == {"three"}
    assert found(author="lee") == {"one"}
    assert found(spaces=[OTHER]) == {"two"}
    assert found(until=february) == {"one"}
    assert found(since=february, kinds=["message"]) == {"two"}
    assert found(spaces=[CLOSED]) == found(author="nobody") == set()
    with pytest.raises(InvalidInput):
        found(kinds=["rumour"])


def test_what_cannot_be_read_changes_no_score(opened, local_model):
    said = [
        f"{each.author}: {each.text}" for each in conversations.load_labelled()[-1].messages[:230]
    ]
    hidden = Message("Zed says the house sale is off", "assistant", drew_on=frozenset([CLOSED]))
    alone, beside = opened(local_model, "alone"), opened(local_model, "beside")
    alone.talk(*said, space=OPEN)
    beside.talk("Zed: house house house", "Zed: Hi Mum", "Zed: bungalows", space=CLOSED)
    beside.talk(*said[:7], hidden, *said[7:], space=OPEN)
    alone.embed(OPEN)
    beside.embed(OPEN)
    for question in ("What did Zed say of the house?", "is mum selling the bungallow"):
        first, second = (each.hits(question, [OPEN]) for each in (alone, beside))
        assert [(h.item.text, h.reasons) for h in first] == [
            (h.item.text, h.reasons) for h in second
        ]
        assert [h.score for h in first] == pytest.approx([h.score for h in second], abs=1e-5)


def test_only_what_bears_on_the_question_is_relevant(either):
    either.talk("My dog is called Biscuit", "Thanks, that's good to know", *CHATTER)
    either.embed()
    assert either.relevant("what's my dog's name?") == ["My dog is called Biscuit"]
    assert either.relevant("what is the capital of Peru?") == []
    assert either.relevant("ok good, thanks") == []


def test_a_prompt_has_the_neighbours_that_may_be_read(memory):
    secret = Message("The merger is on", "assistant", drew_on=frozenset([CLOSED]))
    memory.talk(*CHATTER, "Bo: Which day is the audit?", secret, "Ann: The 14th", space=OPEN)
    context = builder.build(memory.catalog, Turn("when is the audit?", [OPEN], [OPEN]))
    prompt = context.messages[-1]["content"]
    assert prompt.index("soup") < prompt.index("Which day") < prompt.index("The 14th")
    assert "merger" not in prompt
    assert "The 14th" in [item.text for item in [*context.sources, *context.background]]


@pytest.mark.parametrize("question", ["soup", "What did Bo say of soup yesterday?"])
def test_the_weights_are_for_the_signals_of_today(either, question):
    for space in (ANN, OPEN):
        either.talk(*CHATTER, space=space)
        either.embed(space)
        with ranking.prepare_scoring(either.catalog, [space], Query(question)) as weighed:
            names = network.load_shipped()[weighed.network].signals
            in_chat = [name for name in names if not name.startswith("conversation.")]
            assert weighed.names == (names if space == OPEN else in_chat)


@pytest.mark.slow
def test_recall_holds_its_floor(tmp_path, local_model):
    names = {"assistant-nurse", "channel-hobby", "messaging-siblings"}
    talks = [talk for talk in conversations.load_labelled() if talk.name in names]
    found = recall.measure_recall(
        recall.ask(stores.load(tmp_path, talks, local_model), talks, {}), _all
    )
    plain = recall.measure_recall(recall.ask(Catalog(tmp_path, None), talks, {}), _all)
    assert (found["all"] >= 78, plain["all"] >= 55) == (True, True), (found, plain)


def test_recall_on_locomo_holds_its_floor(tmp_path, local_model, shared_data):
    talks = conversations.load_locomo(shared_data / "locomo-dev.json")[1:2]
    found = recall.measure_recall(
        recall.ask(stores.load(tmp_path, talks, local_model), talks, {}), _all
    )
    assert found["all"] >= 83, found


def _all(talk, question):
    return "all"


def test_a_question_with_only_a_date_or_a_person_recalls_what_fits(either):
    either.talk("Ann: Repotted the ferns", at="2025-03-02T12:00")
    either.talk("Bo: The ferry leaves at nine", at="2025-02-10T12:00")
    either.embed()
    now = datetime(2025, 3, 3, 9, tzinfo=UTC)
    for question in ("what did we discuss yesterday?", "Tell me what I said yesterday"):
        assert either.relevant(question, now=now) == ["Repotted the ferns"]
    assert either.relevant("What did Bo say?") == ["The ferry leaves at nine"]
    assert either.relevant("What did Bo say about algebra?") == []


def test_a_day_that_a_message_names_is_found_whenever_it_was_sent(either):
    either.talk(*CHATTER), either.talk("Ann: The dentist is on 4 May"), either.embed()
    assert either.relevant("What do I have on 4 May?")[0] == "The dentist is on 4 May"


def test_the_very_code_beats_one_like_it(either):
    either.talk("ERR-4472 is a different bug"), either.talk("the build fails with ERR-4471 again")
    either.talk(*CHATTER), either.embed()
    assert "ERR-4471" in either.texts("ERR-4471")[0]


def test_a_shared_particle_recalls_nothing(either):
    for text in ("我的猫叫小白", "会议是在星期三", "这个项目的预算很少"):
        either.talk(text)
    either.embed()
    assert either.relevant("秘鲁的首都是哪里？") == either.relevant("👍") == []
    assert either.relevant("我的猫多大了？") == ["我的猫叫小白"]


def test_a_long_chat_gives_as_many_results_as_are_wanted_and_leaves_room_for_a_fact(either):
    either.talk(*(f"{('Ann', 'Bo')[n % 2]}: I paddled the kayak {n} miles" for n in range(200)))
    facts.remember(either.catalog, ANN, "Ann's kayak is red.")
    either.embed()
    assert "Ann's kayak is red." in [hit.item.text for hit in either.hits("kayak")]
    assert len(either.hits("kayak", limit=90)) == 90


@pytest.mark.parametrize("limit", [130, 200])
def test_a_large_limit_is_filled_if_enough_match(memory, limit):
    memory.talk(*(f"Ann: The kayak number {number} is red" for number in range(300)))
    assert len(memory.hits("kayak", limit=limit)) == limit
