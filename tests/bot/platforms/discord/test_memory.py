"""What the bot remembers, and for whom, seen in what reaches the model."""

import re

import pytest

from tests.support.bots import DiscordPerson
from tests.support.harness import wait_until
from tests.support.kills import killed_mid_run
from tests.support.standins.discord.servers import FORUM, HISTORY

pytestmark = pytest.mark.slow


def test_what_was_told_survives_a_restart_as_it_now_stands_for_the_teller_alone(
    running, ask, general, ada, bob
):
    ask(ada, ada.dms, "My locker code is quokka-71")
    edited, deleted = (ada.dm(f"My parcel holds a {word}") for word in ("marimba", "sitar"))
    ask(ada, ada.dms, "Thanks")
    poet = DiscordPerson(general.guild)

    def command(name, words):
        poet.user.command(general, name, words).wait_for()

    with killed_mid_run(running.server, running.model, poet, command):
        edited.edit("My parcel holds a kazoo"), deleted.delete()
        running.server.start().wait_for("Discord: ready")
    memory = running.server.rosemary.stored
    wait_until(lambda: "kazoo" in memory() and not re.search("marimba|sitar", memory()))
    ada.command(ada.dms, "new").wait_for()

    assert "quokka-71" in ask(ada, ada.dms, "What is my locker code?")
    assert "quokka" not in ask(bob, bob.dms, "What is Ada's locker code?")
    assert "quokka" not in ask(ada, general, "What is my locker code?")
    assert "quokka" not in bob.command(general, "search", "locker code").wait_for().content


def test_an_open_channel_is_recalled_in_another_with_a_link_but_not_in_another_server(
    ask, discord, guild, general, ada, bob
):
    told = ada.mention(general, "The offsite is in Tromsø")
    general.wait_for("OK.")
    random = guild.channel("random")
    assert "Tromsø" in ask(bob, random, "Where is the offsite?", saying="In Tromsø. ")
    assert "\n-# " in random.wait_for(told.link).content

    other = discord.guild()
    assert "Tromsø" not in ask(other.join(ada), other.channel("general"), "Where is the offsite?")
    other.kick_bot()


def test_a_channel_turned_private_is_out_of_reach_on_the_next_message(ask, guild, general, ada):
    plans = guild.channel("plans")
    ask(ada, plans, "The merger partner is Globex")
    assert "Globex" in ask(ada, general, "Who is the merger partner?")
    plans.make_private(ada)
    assert "Globex" not in ask(ada, general, "Who is the merger partner?")
    assert "Globex" in ask(ada, ada.dms, "Who is the merger partner?")


def test_a_lost_role_or_membership_takes_effect_on_the_next_message(
    ask, model, guild, general, ada, bob
):
    staff = guild.role("staff")
    guild.join(ada, staff), guild.join(bob, staff)
    ask(ada, guild.channel("staff").make_private(staff), "The bonus pool is wombat-sized")
    assert "wombat" in ask(bob, bob.dms, "How big is the bonus pool?")
    guild.join(bob)
    assert "wombat" not in ask(bob, bob.dms, "How big is the bonus pool?")

    guild.remove(bob)
    asked, replies = len(model.requests), len(bob.dms.replies)
    bob.dm("Am I still welcome?")
    wait_until(lambda: len(bob.dms.replies) > replies)
    assert len(model.requests) == asked


def test_seeing_a_channel_without_its_history_is_not_reading_it(ask, general, ada, bob):
    general.overwrite(bob, deny=HISTORY)
    ask(ada, general, "The wifi name is axolotl")
    assert "axolotl" not in ask(bob, bob.dms, "What is the wifi name?")


def test_public_threads_and_forum_posts_belong_to_their_parent(ask, guild, general, ada):
    forum = guild.channel("ideas", FORUM)
    post, thread = forum.thread("mascot"), general.thread("lunch")
    thread.archive()
    ask(ada, post, "The mascot is a pangolin")
    ask(ada, thread, "Lunch is at Luigi's")
    prompt = ask(ada, guild.channel("random"), "What is the mascot, and where is lunch?")
    assert "pangolin" in prompt
    assert "Luigi" in prompt
    forum.make_private(ada)
    assert "pangolin" not in ask(ada, general, "What is the mascot?")


def test_a_private_thread_is_recalled_only_in_itself_and_for_its_members(ask, general, ada, bob):
    thread = general.thread("party", private_to=[ada])
    ask(ada, thread, "The surprise gift is a theremin")
    assert "theremin" in ask(ada, thread, "What is the surprise gift?")
    assert "theremin" not in ask(ada, general, "What is the surprise gift?")
    assert "theremin" not in ask(bob, general.thread("other", [bob]), "What is the surprise gift?")
    assert "theremin" not in ask(bob, bob.dms, "What is the surprise gift?")
    thread.archive()
    assert "theremin" in ask(ada, ada.dms, "What is the surprise gift?")


def test_edits_and_deletions_are_followed_without_a_second_answer(
    ask, model, discord, general, ada
):
    def found():
        return ada.command(general, "search", "parcel").wait_for().content

    words = ["anvil", "banjo", "cactus", "dynamo"]
    edited, deleted, *purged = [ada.mention(general, f"The parcel holds a {w}") for w in words]
    ask(ada, general, "Thanks")
    assert all(word in found() for word in words)
    asked = len(model.requests)

    edited.edit(f"{discord.bot.tag} The parcel holds a zither")
    deleted.delete()
    general.purge(*purged)
    wait_until(lambda: "zither" in (text := found()) and not any(w in text for w in words))
    assert len(model.requests) == asked


def test_an_edit_whose_words_discord_hides_withdraws_the_old_ones(ask, general, ada):
    told = ada.mention(general, "The vault combination is ocelot")
    ask(ada, general, "Thanks")
    assert "ocelot" in ada.command(general, "search", "vault").wait_for().content
    told.edit("")
    wait_until(lambda: "ocelot" not in ada.command(general, "search", "vault").wait_for().content)


def test_a_change_made_while_the_socket_was_down_is_caught_up(ask, discord, guild, general, ada):
    plans = guild.channel("plans")
    ask(ada, plans, "The new office is in Utrecht")
    resumed = discord.gateway.resumed
    discord.gateway.interrupt()
    plans.make_private(ada)
    assert "Utrecht" not in ask(ada, general, "Where is the new office?")
    assert discord.gateway.resumed == resumed + 1


def test_a_deleted_channel_or_thread_is_forgotten(running, ask, guild, general, ada):
    places = {
        "tuatara": guild.channel("plans"),
        "kakapo": general.thread("public"),
        "takahe": general.thread("private", [ada]),
    }
    ask(ada, general, "The kiwi stays")
    for word, place in places.items():
        ask(ada, place, f"We adopt a {word}")
        place.delete()
    wait_until(lambda: not re.search("|".join(places), running.server.rosemary.stored()))
    assert "The kiwi stays" in running.server.rosemary.stored()


def test_an_archived_private_thread_goes_with_its_channel_and_no_other(
    running, ask, guild, general, ada
):
    plans = guild.channel("plans")
    for word, parent in (("pukeko", general), ("hoiho", plans)):
        ask(ada, thread := parent.thread("private", [ada]), f"We adopt a {word}")
        thread.archive()
    plans.delete()
    wait_until(lambda: "hoiho" not in running.server.rosemary.stored())
    assert "pukeko" in ask(ada, ada.dms, "What do we adopt?")
