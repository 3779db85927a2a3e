"""Buttons, the message shortcut, the Home tab, and what the bot sends unasked."""

import json

import pytest

from tests.support.harness import wait_until
from tests.support.scripts import in_turn, program
from tests.support.standins.model import Use
from tests.support.standins.slack import Post

pytestmark = pytest.mark.slow


def test_only_the_asker_can_press_forget(slack, model, general, ada, bo):
    model.reply = Use("remember", fact="The vault code is marmalade")
    slack.answer(slack.mention(ada, general, "Remember: the vault code is marmalade"), "Remembered")
    model.reply = Use("forget", about="vault code")
    offer = slack.answer(slack.mention(ada, general, "Forget the vault code"), "Shall I forget")
    refusal = slack.press(bo, offer, "Forget")
    assert (refusal.only_for, "not yours" in refusal.text) == (bo, True)
    assert refusal.thread == offer.thread != ""
    slack.fail("chat.postEphemeral")
    assert slack.press(bo, offer, "Forget").only_for == bo
    words = offer.blocks[:-1]
    done = slack.press(ada, offer, "Forget")
    assert done.text.startswith("Forgotten")
    assert done.thread == offer.thread
    wait_until(lambda: not offer.buttons)
    assert offer.blocks == words
    assert "marmalade" not in slack.command(bo, general, "search vault").text


def test_sharing_is_offered_to_the_asker_alone(slack, model, general, ada):
    slack.command(ada, general, "remember My allergy is hazelnuts")
    model.reply = Use("share", about="allergy")
    asked = slack.mention(ada, general, "Share my allergy")
    offer = slack.answer(asked, "hazelnuts", ephemeral=True)
    assert not any("hazelnuts" in post.text for post in slack.since(asked) if not post.only_for)
    shared = slack.press(ada, offer, "Share")
    assert (shared.only_for, "hazelnuts" in shared.text) == ("", True)


def test_a_run_takes_its_answer_in_the_thread_and_its_approval_by_button(
    slack, model, general, ada
):
    steps = "1. Ask: Which version?\n2. Write the notes\n3. Approve: Ship it?"
    model.reply = Use("save_workflow", name="release", steps=steps)
    slack.answer(slack.mention(ada, general, "Save this as release"), "for this channel")
    slack.answer(asked := slack.mention(ada, general, "run release"), "Which version?")
    model.reply = "All new."
    waiting = slack.answer(slack.say(ada, general, "Version 2.1", asked.ts), "Ship it?")
    assert "Version 2.1" in model.prompts()[-1]
    done = slack.press(ada, waiting, "Approve")
    assert (done.thread, done.only_for, done.text) == (asked.ts, "", "*release*\n\nDone.")


def test_the_shortcut_keeps_a_message_that_the_home_tab_then_shows(slack, general, ada, bo):
    assert "Send me a message" in slack.open_home(ada)
    root = slack.say(bo, general, "Good morning")
    said = slack.say(bo, general, "The printer is called Gutenberg <!channel>", root.ts)
    kept = slack.shortcut(ada, said, "Remember this")
    assert (kept.only_for, kept.thread) == (ada, root.ts)
    slack.command(ada, general, "remind in 2 days to rest")
    home = slack.open_home(ada)
    assert all(words in home for words in ("Gutenberg", said.ts.replace(".", ""), "“rest”"))
    assert "Gutenberg" not in slack.open_home(bo)
    assert "It is paused" in slack.open_home(ada, pressing="Pause memory")
    assert "/sign-in/" in slack.open_home(ada, pressing="Open the site")


def test_a_reminder_comes_by_dm_in_slacks_time_zone(slack, general):
    user = slack.user("kei", tz="Asia/Tokyo")
    confirmed = slack.command(user, general, "remind in 1 second to stretch")
    assert " JST: “stretch”" in confirmed.text
    start = Post(slack.dm_channel(user), user, "0", "")
    assert slack.answer(start).text == "*Reminder:* stretch"


def test_deep_recall_and_catchup_link_to_the_messages(slack, model, general, ada, bo):
    slack.command(ada, general, "listen")
    link = slack.say(bo, general, "We postponed the zeppelin").ts.replace(".", "")
    wait_until(lambda: link in slack.command(ada, general, f"catchup <#{general}|general>").text)
    model.reply = in_turn(program("messages('postponed zeppelin')"), "Once [1].")
    answer = slack.answer(slack.dm(ada, "How many times did we postpone it?"), "Once")
    assert f"p{link}|(1)>" in answer.text


def test_published_payloads_are_answered_with_documented_arguments(slack, shared_data, ada):
    def published(path):
        return json.loads((shared_data / "platforms" / path).read_text())

    press = published("recorded-chat/actions-reactions/slack.json")["action"]
    user = slack.user("recorded", id=press["user"]["id"])
    channel = slack.channel("recorded", [user], id=press["channel"]["id"])
    slack.write(user, channel, "In its thread", press["container"]["thread_ts"])
    press["actions"][0] |= {"action_id": "command-0", "value": "help"}
    start = Post(channel, user, slack.next_ts(), "")
    slack.deliver("interactive", press | {"response_url": slack.response_url(user, channel)})
    assert slack.answer(start, "remember", ephemeral=True).only_for == user

    opened = published("slack-shapes/AppHomeOpenedPayload.json")
    opened["event"] |= {"user": ada, "tab": "home"}
    slack.deliver("events_api", opened | {"type": "event_callback"})
    wait_until(lambda: ada in slack.homes)
    documented = published("slack-methods/views.publish.json")["args"]
    assert {"user_id", "view"} <= slack.called("views.publish")[-1].keys() <= documented.keys()


def test_a_mention_a_command_and_a_digest_reach_those_they_are_for(slack, general, ada, bo):
    inbox = Post(slack.dm_channel(bo), bo, "0", "")
    slack.answer(slack.mention(ada, general, f"remind <@{bo}> in 1 second to file it"), "by DM")
    slack.answer(inbox, "file it")
    slack.command(ada, general, f"remind <@{bo}|bo> in 1 second to rest")
    slack.answer(inbox, "rest")
    slack.command(bo, general, "remind off")
    assert "take reminders" in slack.command(ada, general, f"remind <@{bo}> at 9 to go").text
    asked = slack.mention(ada, general, f"Post a digest of <#{general}|> here in 2 seconds")
    slack.answer(asked, "I'll post a digest of #general here")
    (digest,) = wait_until(lambda: [p for p in slack.since(asked) if "*Digest of" in p.text])
    assert (digest.thread, "file it" in digest.text) == ("", True)


def test_a_repeat_is_answered_in_its_thread_until_it_is_marked_unhelpful(slack, ada, bo):
    cy = slack.user("cy")
    help = slack.channel("help", [ada, bo, cy])
    slack.command(ada, help, "listen on")
    slack.command(ada, help, "answers on")
    earlier = slack.say(bo, help, "How do I rotate the signing key?")
    told = slack.say(ada, help, "Run keyctl rotate <!channel>", earlier.ts)
    wait_until(lambda: "Run keyctl" in slack.command(ada, help, "search keyctl").text)
    asked = slack.say(cy, help, "Is there a way to rotate the signing key?")
    reply = slack.answer(asked, "Automatic answer")
    assert (reply.thread, "<!channel>" in reply.text) == (asked.ts, False)
    assert told.ts.replace(".", "") in reply.text
    assert slack.press(bo, reply, "Helpful").only_for == bo
    assert "removing" in slack.press(cy, reply, "Unhelpful").text
    wait_until(lambda: reply.deleted)
    answer = slack.answer(slack.mention(bo, help, "What is a signing key?"), "Noted.")
    wait_until(lambda: answer.buttons)
    slack.press(bo, answer, "Unhelpful")
    view = slack.command(ada, help, "answers").text
    assert "automatic answers: 1 helpful, 1 unhelpful" in view
    assert "What is a signing key?" in view
