"""What the running bot remembers, and for whom."""

import pytest

from tests.support.bots import SlackPerson
from tests.support.harness import wait_until
from tests.support.kills import killed_mid_run
from tests.support.scripts import citing

pytestmark = pytest.mark.slow


def stored(server):
    return server.rosemary.stored()


def test_what_i_tell_it_survives_a_restart_and_reaches_nobody_else(
    slack, server, model, prompt_for
):
    ada, bo = slack.user("ada"), slack.user("bo")
    general = slack.channel("general", [ada, bo])
    told = slack.dm(ada, "My locker code is quokka77")
    prompt_for(told)
    edited, deleted = (slack.dm(bo, f"My parcel holds a {word}") for word in ("marimba", "sitar"))
    wait_until(lambda: "sitar" in stored(server))
    slack.settle()
    connections = slack.connections
    poet = SlackPerson(slack)

    def command(name, words):
        slack.command(poet.user, general, f"{name} {words}")

    with killed_mid_run(server, model, poet, command):
        wait_until(lambda: not slack.connected)
        slack.edit(edited, "My parcel holds a kazoo"), slack.delete(deleted)
        server.start()
        slack.wait_until_connected(connections + 1)
    wait_until(lambda: "kazoo" in stored(server))
    assert "marimba" not in stored(server)
    assert "sitar" not in stored(server)

    slack.command(ada, slack.dm_channel(ada), "new")
    model.reply = citing("quokka77", "It is quokka77 [{}].")
    asked = slack.dm(ada, "What is my locker code?")
    link = f"<https://acme.slack.com/archives/{told.channel}/p{told.ts.replace('.', '')}|"
    assert link in slack.answer(asked, "Sources").text
    model.reply = "Noted."
    assert "quokka77" not in prompt_for(slack.dm(bo, "What is ada's locker code?"))
    assert "quokka77" not in prompt_for(slack.mention(ada, general, "What is my locker code?"))
    assert "quokka77" not in server.output


def test_a_public_channel_is_recalled_in_another_until_it_turns_private(slack, prompt_for):
    ada, bo = slack.user("ada"), slack.user("bo")
    plans, general = slack.channel("plans", [ada]), slack.channel("general", [ada, bo])
    prompt_for(slack.mention(ada, plans, "The offsite venue is Wombatville"))
    assert "Wombatville" in prompt_for(slack.mention(bo, general, "Which offsite venue?"))
    slack.make_private(plans)
    assert "Wombatville" not in prompt_for(slack.mention(bo, general, "Which offsite venue?"))


def test_a_private_channel_is_recalled_only_by_those_who_are_in_it_now(slack, prompt_for):
    ada, bo, cy = slack.user("ada"), slack.user("bo"), slack.user("cy")
    board = slack.channel("board", [ada, bo], private=True)
    inner = slack.channel("inner", [ada], private=True)
    wider = slack.channel("wider", [ada, bo, cy], private=True)
    prompt_for(slack.mention(ada, board, "The merger target is Numbat"))
    question = "Which merger target?"
    assert "Numbat" in prompt_for(slack.dm(bo, question))
    assert "Numbat" in prompt_for(slack.mention(ada, inner, question))
    assert "Numbat" not in prompt_for(slack.dm(cy, question))
    assert "Numbat" not in prompt_for(slack.mention(ada, wider, question))
    slack.leave(bo, board)
    assert "Numbat" not in prompt_for(slack.dm(bo, question))


def test_a_guest_sets_a_channel_apart_and_recalls_only_their_own_channels(slack, prompt_for):
    ada, guest = slack.user("ada"), slack.user("gil", guest=True)
    staff, support = slack.channel("staff", [ada]), slack.channel("support", [ada])
    prompt_for(slack.mention(ada, staff, "The discount word is Bilby"))
    prompt_for(slack.mention(ada, support, "The discount ends in Thermidor"))
    assert "Bilby" in prompt_for(slack.mention(ada, support, "Which discount word?"))
    slack.join(guest, support)
    assert "Bilby" not in prompt_for(slack.mention(ada, support, "Which discount word?"))
    assert "guest" in slack.command(ada, support, "why").text
    prompt = prompt_for(slack.dm(guest, "Which discount word, and when does it end?"))
    assert "Thermidor" in prompt
    assert "Bilby" not in prompt


def test_a_group_dm_draws_only_on_itself(slack, prompt_for):
    ada, bo = slack.user("ada"), slack.user("bo")
    general, group = slack.channel("general", [ada, bo]), slack.group_dm([ada, bo])
    prompt_for(slack.mention(ada, general, "The party cake is Lamington"))
    prompt_for(slack.mention(ada, group, "The party gift is Didgeridoo"))
    in_group = prompt_for(slack.mention(bo, group, "Which party cake and gift?"))
    assert "Didgeridoo" in in_group
    assert "Lamington" not in in_group
    assert "Didgeridoo" not in prompt_for(slack.mention(bo, general, "Which party gift?"))


def test_an_edit_changes_memory_and_brings_no_second_answer(slack, server, model, prompt_for):
    ada = slack.user("ada")
    told = slack.mention(ada, slack.channel("general", [ada]), "The mascot is Dingo")
    prompt_for(told)
    asked = len(model.prompts())
    slack.edit(told, told.text.replace("Dingo", "Emu &amp; co"))
    wait_until(lambda: "Emu & co" in stored(server))
    prompt = prompt_for(slack.mention(ada, told.channel, "Which mascot?", thread=told.ts))
    assert "Dingo" not in prompt + stored(server)
    assert len(model.prompts()) == asked + 1


@pytest.mark.parametrize("word", ["Wallaroo", "Potoroo"], ids=["dm", "thread root"])
def test_a_deleted_message_leaves_memory(slack, server, prompt_for, word):
    ada = slack.user("ada")
    channel = slack.dm_channel(ada) if word == "Wallaroo" else slack.channel("general", [ada])
    told = slack.mention(ada, channel, f"The safe word is {word}")
    prompt_for(told)
    assert word in stored(server)
    slack.delete(told)
    wait_until(lambda: word not in stored(server))


def test_a_deleted_answer_leaves_memory(slack, server, model):
    model.reply = "Try a Cassowary."
    answer = slack.answer(slack.dm(slack.user("ada"), "Suggest a pet"), "Cassowary")
    assert "Cassowary" in stored(server)
    slack.delete(answer)
    wait_until(lambda: "Cassowary" not in stored(server))


def test_a_deletion_does_not_overtake_its_message(slack, server, prompt_for):
    ada = slack.user("ada")
    released = slack.hold("users.info")
    told = slack.dm(ada, "My nickname is Bandicoot")
    slack.delete(told)
    slack.settle()
    released.set()
    prompt_for(slack.dm(ada, "Are you there?"))  # Its turn comes after the deleted message's.
    wait_until(lambda: "Bandicoot" not in stored(server))


def test_overheard_messages_are_kept_only_once_a_moderator_says_listen(slack, server):
    ada, bo = slack.user("ada"), slack.user("bo")
    general = slack.channel("general", [ada, bo])
    assert slack.command(bo, general, "listen on").only_for == bo
    slack.say(bo, general, "Lunch is at Kookaburra")
    slack.answer(slack.mention(bo, general, "Hello"), "Noted.")
    assert slack.command(ada, general, "listen on").only_for == ""
    heard = slack.say(bo, general, "Dinner is at Lyrebird")
    wait_until(lambda: "Lyrebird" in stored(server))
    assert "Kookaburra" not in stored(server)
    assert [post for post in slack.since(heard) if not post.only_for] == []


def test_a_deleted_channel_leaves_memory(slack, server, prompt_for):
    ada = slack.user("ada")
    plans = slack.channel("plans", [ada])
    prompt_for(slack.mention(ada, plans, "We adopt a Tuatara"))
    slack.event({"type": "channel_deleted", "channel": plans})
    wait_until(lambda: "Tuatara" not in stored(server))
