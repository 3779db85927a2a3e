"""Forgetting, through everything that was made from the words."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from django.db import connection

from bot.access import audience, channels
from bot.actions import erasure, facts, sessions
from bot.actions.imports import uploads
from bot.chat import edits
from bot.core import services
from bot.events import Attachment
from bot.jobs import runner
from bot.models import Channel, Identity, Person
from memory.spaces import lookup
from memory.spaces.transcripts import Message
from memory.upkeep import forgetting
from tests.support import talking
from tests.support.mind import cards, known, proposed
from tests.support.talking import Talker, deliver, on_disk


def gone(home, *words):
    runner.run_all()
    return not any(on_disk(home, word) for word in words)


def replies(talker):
    spaces = audience.get_private_reach(talker.identity).spaces
    messages = lookup.list_by_kind(services.get_catalog(), spaces, "message")
    return [item.text for item in messages if item.role == "assistant"]


def test_a_deleted_message_takes_its_facts_and_echoes_and_no_other_reply(ada, mind, home):
    mind.chat = lambda body: "Good to know."
    told = mind.hears(ada, "I know a good axolotl vet", "Ada knows an axolotl vet")
    ada.say("Lunch soon")
    ada.command("new")
    mind.chat = lambda body: "Morning! How is the axolotl?"  # From the profile, and so uncited.
    ada.say("Hi")
    mind.chat = lambda body: "It is noon."
    ada.say("Clock please")
    edits.apply_deletion("slack", told.id)
    assert "nothing" in ada.command("search axolotl").text
    assert gone(home, "axolotl")
    assert sorted(replies(ada)) == ["", "Good to know.", "It is noon."]


def test_a_mended_typo_keeps_the_conversation_and_is_learned_again(ada, mind, home):
    told = mind.hears(ada, "I keep axolotsl")
    for text in ("Lunch soon", "Rain later", "Bus late"):
        ada.say(text)
    talking.edit(told.id, "I keep axolotls")
    mind.reflect = lambda data: [proposed("I keep axolotls", "Ada keeps axolotls")]
    assert gone(home, "axolotsl")
    assert (known(ada), len(replies(ada))) == (["Ada keeps axolotls"], 4)


def test_forgetting_a_fact_takes_the_messages_that_state_it(ada, mind, home):
    mind.hears(ada, "I keep axolotls", "Ada keeps axolotls")
    mind.hears(ada, "Yes, I keep axolotls", "Ada keeps axolotls")
    receipt = ada.command(f"forget {cards(ada)[0].item.id}").text
    assert re.search(r"1 fact.*\d messages|\d messages.*1 fact", receipt)
    assert gone(home, "axolotl")


def test_forgetting_the_middle_of_a_history_revives_nothing(ada, mind, home):
    said = [
        mind.hears(ada, f"I work at {firm}", action="supersede")
        for firm in ("Acme", "Globex", "Initech")
    ]
    edits.apply_deletion("slack", said[1].id)
    assert (known(ada), gone(home, "globex")) == (["I work at Initech"], True)
    edits.apply_deletion("slack", said[2].id)
    assert known(ada) == ["I work at Acme"]


def test_what_was_forgotten_is_not_recorded_again_but_may_be_said_again(ada, home):
    def record(title):
        session = sessions.start(ada.identity, title, "api")
        said = [Message("I keep axolotls", source_id="7"), Message("Rain later", source_id="8")]
        return sessions.record(ada.identity, session, said)

    first = record("My axolotls")
    ada.command(f"forget {first.items[0].id}")
    assert record("Again").new == 1
    assert gone(home, "axolotl")
    ada.say("I keep axolotls")
    assert on_disk(home, "axolotl")


def test_a_shared_fact_is_the_channels_until_the_original_goes(ada, bo, general, mind, home):
    mind.hears(ada, "I'm vegan, since the divorce", "Ada is vegan")
    id = cards(ada)[0].item.id
    assert id in ada.command("share vegan", general).text
    assert bo.command(f"share {id}", general).problem == "not_found"
    assert known(bo) == []
    assert not ada.command(f"share {id}", general).private
    (copy,) = cards(bo)
    assert (copy.item.text, copy.quote, copy.item.link) == ("Ada is vegan", "", "")
    assert facts.get_receipt(audience.get_private_reach(bo.identity), copy.item.id).sources == []
    ada.command(f"forget {id}")
    assert gone(home, "vegan")


def test_a_moderator_who_forgets_the_copy_leaves_the_original(ada, bo, general):
    original = facts.remember(bo.identity, "I'm vegan")
    bo.command(f"share {original.id}", general)
    ada.command(f"forget {cards(ada)[0].item.id}")
    assert (known(ada), known(bo)) == ([], ["I'm vegan"])


def test_erase_takes_a_person_out_of_every_space_and_leaves_the_others(team, bo, mind, home):
    zed, web = team.person("Zedekiah"), Talker.local("zed")
    board = team.channel("board", bo, zed, private=True)
    zed.command(re.search(r"link [\w-]+(?=`)", web.command("link").text)[0])
    mind.chat = lambda body: " ".join(re.findall("axolotl|quokka|wombat", str(body))) or "OK."
    bo.say("I like oolong", board)
    mind.hears(zed, "I keep an axolotl", place=board)
    mind.hears(zed, "I keep a quokka")
    web.say("I keep a wombat")
    assert "axolotl" in bo.say("Who keeps a pet?").text
    forgetting.purge(services.get_catalog(), channels.get_space(board))
    assert on_disk(home / "cache", "axolotl")
    team.slack.members[board.channel].remove(zed.speaker.id)
    team.refresh()

    assert "can't be undone" in zed.command("erase").text
    assert on_disk(home, "quokka")
    assert "Erased" in zed.command("erase everything").text
    assert not any(on_disk(home, word) for word in ("axolotl", "quokka", "wombat", "Zedekiah"))
    assert gone(home, "axolotl", "quokka", "wombat", "Zedekiah")
    assert list(Identity.objects.all()) == [bo.identity]
    assert "oolong" in bo.command("search oolong").text


def test_someone_who_paused_stays_paused_after_erasing(ada, general, home):
    ada.command("listen", general), ada.command("pause"), ada.command("erase everything")
    ada.say("I keep axolotls", general, addressed=False)
    assert on_disk(home, "axolotl") == []
    assert not Person.objects.exists()

    ada.say("I still keep axolotls")
    assert on_disk(home, "axolotl") == []
    ada.command("resume"), ada.say("I keep quokkas", general, addressed=False)
    assert on_disk(home, "quokka")


def test_a_deleted_channel_or_thread_goes_with_the_replies_that_drew_on_it(
    ada, general, mind, home
):
    mind.chat = lambda body: " ".join(re.findall("Tromso|Utrecht", str(body))) or "OK."
    thread = replace(general, thread="1.1")
    mind.hears(ada, "Our offsite is in Tromso", place=general)
    deliver(ada.message("Our office is in Utrecht", thread))
    assert "Tromso" in ada.say("Where is the offsite?").text
    erasure.erase_channel(thread)
    assert (gone(home, "Utrecht"), gone(home, "Tromso")) == (True, False)
    erasure.erase_channel(general)
    assert gone(home, "Tromso")
    assert not Channel.objects.exists()


def test_a_team_is_erased_only_if_the_bot_is_still_out_of_it(team, ada, general, home):
    ada.say("Our offsite is in Tromso", general)
    erasure.schedule_team_erasure("slack", general.team)
    assert not gone(home, "Tromso")
    erasure.schedule_team_erasure("slack", general.team)
    team.refresh()
    team.slack.fail("auth.test", "account_inactive")
    assert gone(home, "Tromso")


def test_a_deleted_thread_takes_all_that_was_posted_in_it(ada, general, home):
    thread, link = replace(general, thread="77"), "https://chat.example/channels/1/77/"
    file = Attachment("pets.txt", 20, lambda: b"The numbat eats ants")
    ada.say("memory remember Our offsite is in Tromso", general)
    ada.say("We bought a quokka", thread, link=f"{link}1", attachments=(file,))
    ada.say("memory remember The wombat is ill", thread, link=f"{link}2")
    ada.command("new", thread)
    ada.say("And an axolotl too", thread, link=f"{link}3")
    erasure.erase_channel(thread)
    assert gone(home, "quokka", "numbat", "pets.txt", "wombat", "axolotl")
    assert on_disk(home, "Tromso")


@pytest.mark.skipif(connection.vendor != "sqlite", reason="the database is not in the home")
def test_erase_leaves_no_name_in_the_database_files(home):
    person, folder = Talker.local("Quillfeather"), Path(connection.settings_dict["NAME"]).parent
    person.say("Hello")
    assert on_disk(folder, "Quillfeather")
    person.command("erase everything")
    assert gone(folder, "Quillfeather")


def test_erase_takes_their_attachments_and_unfinished_uploads(ada, general, home):
    uploads.stage(ada.identity, "half", 0, [b"The wombat is ill"], 100)
    files = [Attachment(name, 20, lambda: b"It eats ants") for name in ("numbat.txt", "wombat.exe")]
    ada.say("Have a look", general, attachments=tuple(files))
    assert on_disk(home, "numbat")
    ada.command("erase everything")
    assert gone(home, "numbat", "wombat", "eats ants")


def test_a_fact_that_was_said_twice_outlives_its_first_message(ada, mind):
    first = mind.hears(ada, "I work at Globex", "Ada works at Globex")
    second = mind.hears(ada, "Yes, I work at Globex", "Ada works at Globex")
    edits.apply_deletion("slack", first.id)
    mind.reflect = lambda data: [proposed("I work at Globex", "Ada works at Globex")]
    runner.run_all()
    assert [card.item.link for card in cards(ada)] == [second.link]


def test_a_superseded_fact_is_not_shared_as_if_it_were_current(ada, general, mind):
    mind.hears(ada, "I work at Acme", "Ada works at Acme")
    (old,) = cards(ada)
    mind.hears(ada, "I work at Globex", "Ada works at Globex", action="supersede", against="Acme")
    assert "Acme" not in ada.command("share work", general).text
    assert ada.command(f"share {old.item.id}", general).problem == "invalid"
