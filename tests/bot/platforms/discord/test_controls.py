"""Buttons, autocomplete, the action on a message, and what the bot sends unasked."""

import json

import pytest

from tests.support.harness import wait_until
from tests.support.scripts import in_turn, program
from tests.support.standins.discord.people import PRESS, Interaction
from tests.support.standins.discord.servers import CREATE_THREADS, FORUM, MANAGE_MESSAGES
from tests.support.standins.model import Use

pytestmark = pytest.mark.slow


def test_only_the_asker_can_press_forget(model, general, ada, bob):
    model.reply = Use("remember", fact="The vault code is marmalade")
    ada.mention(general, "Remember that the vault code is marmalade")
    general.wait_for("Remembered for this channel")
    model.reply = Use("forget", about="vault code")
    ada.mention(general, "Forget the vault code")
    offer = general.wait_for("Shall I forget")
    assert bob.press(offer, "Forget").wait_for("not yours").ephemeral
    bob.command(general, "search", "vault").wait_for("marmalade")
    ada.press(offer, "Forget").wait_for("Forgotten")
    wait_until(lambda: not offer.buttons)
    bob.command(general, "search", "vault").wait_for("found nothing")


def test_a_workflow_is_saved_completed_and_approved(model, general, ada, bob):
    steps = "1. Approve: Ship it?\n2. Write the notes"
    model.reply = Use("save_workflow", name="release checklist", steps=steps)
    ada.dm("Save this as my release checklist")
    ada.dms.wait_for("Saved the workflow")
    assert list(ada.suggestions(general, "run", "REL")) == ["release checklist"]
    assert bob.suggestions(general, "run", "") == {}
    waiting = ada.command(general, "run", "release checklist").wait_for("Ship it?")
    model.reply = "All new."
    assert ada.press(waiting, "Approve").wait_for("All new.").ephemeral
    assert general.replies == []


def test_remember_this_keeps_a_message_privately_with_its_link(general, ada, bob):
    said = bob.say(general, "The printer is called Gutenberg")
    assert ada.act_on(said, "Remember this").wait_for("Bob said: “The printer").ephemeral
    assert said.link in ada.command(general, "search", "printer").wait_for("Gutenberg").content
    bob.command(general, "search", "printer").wait_for("found nothing")


def test_a_reminder_comes_by_dm_and_another_is_cancelled_by_name(general, ada):
    ada.command(general, "remind", "in 2 days to rest").wait_for("I'll remind you on")
    words = ada.suggestions(general, "remind", "cancel")["cancel rest"]
    ada.command(general, "remind", words).wait_for("Cancelled")
    ada.command(general, "remind", "in 1 second to tell @everyone")
    assert ada.dms.wait_for("**Reminder:** tell").pinged == []
    assert general.replies == []


def test_catchup_takes_a_picked_channel_and_deep_recall_links_its_count(model, general, ada, bob):
    general.overwrite(ada, allow=MANAGE_MESSAGES)
    ada.command(general, "listen")
    general.wait_for("listen")
    said = bob.say(general, "We postponed the launch")
    model.reply = in_turn(program("messages('postponed')"), "Once [1].")
    ada.mention(general, "How many times did we postpone the launch?")
    assert said.link in general.wait_for("Once [(1)]").content
    assert list(ada.suggestions(general, "catchup", "")) == ["#general"]
    model.reply = "Nothing cited."
    assert said.link in ada.command(general, "catchup", f"{general.tag} 1 day").wait_for().content


def test_a_recorded_press_is_answered(shared_data, discord, ada):
    recorded = json.loads((shared_data / "platforms/recorded-chat/discord.json").read_bytes())
    click = recorded["buttonClickHello"]
    press = Interaction(ada, ada.dms, click["data"], PRESS)
    ours = {"id": press.id, "token": press.token, "data": press.data | {"custom_id": "m:help"}}
    discord.gateway.dispatch("INTERACTION_CREATE", click | ours)
    assert press.wait_for().ephemeral


def test_a_mention_and_a_command_remind_those_they_are_for(general, ada, bob):
    ada.mention(general, f"remind <@{bob.id}> in 1 second to file it")
    bob.dms.wait_for("**Reminder from Ada:** file it")
    ada.command(general, "remind", f"<@{bob.id}> in 1 second to rest").wait_for("remind Bob by DM")
    bob.press(bob.dms.wait_for("rest"), "No more from Ada").wait_for("no more reminders")
    ada.command(general, "remind", f"<@{bob.id}> at 9 to go").wait_for("take reminders")
    ada.mention(general, "remind @everyone in 1 second to stand up")
    assert general.wait_for("**Reminder from Ada:** stand up").pinged == []


def test_a_repeat_is_answered_in_a_thread_until_it_is_marked_unhelpful(discord, guild, ada, bob):
    general, forum, cy = guild.channel("help"), guild.channel("support", FORUM), guild.join("Cy")
    earlier = forum.post("Welcome", cy, "Be kind.")
    for channel in (general, earlier):
        guild.owner.command(channel, "listen").wait_for()
        guild.owner.command(channel, "answers", "on").wait_for()
    post = forum.post("How do I rotate the API key?", cy, "Any ideas?")
    told = bob.say(post, "Run keyctl rotate, @everyone")
    wait_until(lambda: "keyctl" in ada.command(general, "search", "keyctl").wait_for().content)

    again = forum.post("How to rotate an API key", ada, "Thanks in advance")
    shown = again.wait_for("Automatic answer")
    assert (told.link in shown.content, "Bob, " in shown.content, shown.pinged) == (True, True, [])
    ada.press(shown, "Helpful").wait_for("counted as helpful")

    general.overwrite(discord.bot, deny=CREATE_THREADS)
    asked = ada.say(general, "How can I rotate the API key?")
    assert general.wait_for("Automatic answer").reply_to is asked
    general.overwrite(discord.bot)
    asked = guild.join("Di").say(general, "How can I rotate the API key?")
    thread = wait_until(lambda: discord.channels.get(asked.id))
    reply = thread.wait_for("Run keyctl rotate")
    bob.press(reply, "Unhelpful").wait_for("Only the person who asked")
    guild.owner.press(reply, "Unhelpful").wait_for("removing")
    wait_until(lambda: reply.id not in thread.messages)
    assert list(shown.buttons) == ["Helpful", "Unhelpful"]
