"""How the running bot listens and answers."""

import json
import re

import pytest

from tests.support.harness import wait_until
from tests.support.standins.slack import BOT, Post

ANSWER = "Noted."


def answers(slack, post):
    return [other for other in slack.since(post) if other.text.startswith(ANSWER)]


def test_a_dm_is_answered_in_place_or_in_its_thread(slack, ada):
    first = slack.dm(ada, "Hello")
    assert slack.answer(first, ANSWER).thread == ""
    assert slack.answer(slack.dm(ada, "More", thread=first.ts), ANSWER).thread == first.ts


def test_a_mention_starts_a_thread_where_no_more_mentions_are_needed(slack, model, ada, general):
    bo = slack.user("bo")
    root = slack.mention(ada, general, "Hello")
    assert slack.answer(root, ANSWER).thread == root.ts
    slack.say(ada, general, "Chatter in the channel")
    slack.say(ada, general, "Chatter in another thread", thread=slack.say(ada, general, "Hm").ts)
    slack.say(bo, general, f"<@{BOT}> Chatter of a bot", thread=root.ts, bot_id="B0OTHER")
    assert slack.answer(slack.say(ada, general, "Go on", thread=root.ts), ANSWER).thread == root.ts
    assert "Chatter in" not in "".join(model.prompts())
    slack.say(ada, general, f"<@{bo}> Chatter for you", thread=root.ts)
    slack.say(ada, general, "Or tomorrow?", thread=root.ts)
    slack.answer(slack.mention(ada, general, "Back to you", root.ts), ANSWER)
    wait_until(lambda: "Back to you" in model.prompts()[-1])
    wait_until(lambda: len(answers(slack, root)) == 3)
    asked = [each.removesuffix("\n\nAnswer ada in plain sentences.") for each in model.prompts()]
    assert asked[-1].endswith("Back to you")
    assert not any(each.endswith(("for you", "tomorrow?")) for each in asked)


def test_messages_are_answered_once_and_in_order_though_a_lookup_is_slow(
    slack, model, ada, general
):
    bo, asked = slack.user("bo"), len(model.prompts())
    slack.join(bo, general)
    released = slack.hold("users.info")
    first = slack.mention(ada, general, "Step one")
    slack.announce(first, attempt=1)
    slack.mention(bo, general, "Step two", first.ts)
    slack.settle()
    released.set()
    wait_until(lambda: len(answers(slack, first)) == 2)
    slack.announce(first, attempt=2)
    slack.answer(slack.say(bo, general, "Step three?", thread=first.ts), ANSWER)
    steps = [re.findall(r"Step (\w+)", prompt)[-1] for prompt in model.prompts()[asked:]]
    assert steps == ["one", "two", "three"]


def test_the_model_reads_names_but_not_that_of_a_private_channel(slack, prompt_for, ada, general):
    bo, hidden = slack.user("Bo Li"), slack.channel("layoffs", [ada], private=True)
    text = f"Is <@{bo}> in <#{general}> &amp; <#{hidden}|>?"
    assert f"Is @Bo Li in #general & #{hidden}?" in prompt_for(slack.mention(ada, general, text))


def test_an_answer_grows_in_one_message_while_others_are_served(standin, start, model_server):
    start()  # A bot of its own, as other tests may have used up the shared one's drafts.
    slack, ada = standin, standin.user("ada")
    model_server.reply = "One **two** three four"
    stall = model_server.stall(after=2)
    asked = slack.mention(ada, slack.channel("general", [ada]), "Count")
    wait_until(lambda: any(post.text == "One *two* …" for post in slack.since(asked)))
    slack.answer(slack.dm(slack.user("bo"), "Count"), "four")
    stall.release()
    answer = slack.answer(asked, "One *two* three four")
    assert answer.earlier[0] == "_Thinking…_"
    assert [post for post in slack.since(asked) if not post.only_for] == [answer]


def test_a_long_answer_is_split_with_its_code_fenced_and_pings_nobody(slack, model, ada, general):
    code = [f"if a{n} < b && c: go()" for n in range(200)]
    model.reply = (
        f"<!channel> <@{ada}> [x](!here) @here\n\n```\n" + "\n".join(code) + "\n```\nDone."
    )
    asked = slack.mention(ada, general, "Write code")
    slack.answer(asked, "Done.")
    texts = [post.text for post in slack.since(asked) if not post.only_for]
    assert len(texts) == 2
    assert [text.count("```") for text in texts] == [2, 2]
    assert re.findall(r"if a(\d+) &lt; b &amp;&amp; c", "".join(texts)) == [*map(str, range(200))]
    assert texts[0].startswith("&lt;!channel&gt;")


def test_the_answer_arrives_through_rate_limits_and_failed_lookups(slack, ada, general):
    slack.fail("chat.postMessage", "ratelimited", retry_after=0)
    slack.fail("chat.update", "ratelimited", times=5, retry_after=60)
    slack.fail("conversations.members", times=5)
    asked = slack.mention(ada, general, "Hello")
    answer = slack.answer(asked, ANSWER)
    wait_until(lambda: [post for post in slack.since(asked) if not post.only_for] == [answer])


def test_a_command_is_answered_privately_even_where_the_bot_is_not(slack, ada):
    elsewhere = slack.channel("elsewhere", [ada], private=True, invited=False)
    assert slack.command(ada, elsewhere, "remember I like Q&amp;A <!here>").only_for == ada
    found = slack.command(ada, elsewhere, "search like")
    assert found.only_for == ada
    assert "Q&amp;A" in found.text


def test_an_announcement_where_the_bot_is_not_asks_for_an_invitation(slack, ada):
    announced = slack.command(ada, slack.channel("quiet", [ada], invited=False), "listen on")
    assert announced.only_for == ""
    assert "invites me" in announced.text


def test_private_results_of_a_mention_stay_private(slack, ada, general):
    slack.command(ada, general, "remember My bicycle is called Galah")
    asked = slack.mention(ada, general, "memory search bicycle")
    assert slack.answer(asked, "Galah", ephemeral=True).only_for == ada

    slack.fail("chat.postEphemeral")
    again = slack.mention(ada, general, "memory search bicycle")
    (sent,) = wait_until(lambda: slack.since(again, slack.dm_channel(ada)))
    assert "Galah" in sent.text
    assert all(post.only_for == ada for post in slack.since(asked))


def test_a_command_is_answered_when_its_response_url_fails(slack, ada, general):
    slack.fail("response_url", "expired_url")
    reply = slack.command(ada, general, "help")
    assert (reply.only_for, reply.channel) == (ada, general)
    assert "remember" in reply.text


def test_it_carries_on_after_unknown_envelopes_and_a_reconnection(slack, ada):
    slack.deliver("events_api", {"type": "event_callback", "event": {"type": "emoji_changed"}})
    slack.deliver("interactive", {"type": "block_actions", "actions": [{"action_id": "x"}]})
    slack.settle()
    connections = slack.connections
    slack.disconnect()
    slack.wait_until_connected(connections + 1)
    assert slack.answer(slack.dm(ada, "Still there?"), ANSWER)


@pytest.mark.parametrize(
    ("file", "name", "heard"),
    [
        ("dm/slack-direct.json", "directDM", "hello hello"),
        ("dm/slack.json", "mention", "Hey"),
        ("channel-mention/slack.json", "mention", "the name of this channel: #recorded?"),
        ("streaming/slack.json", "aiMentionWithFile", "I don't really understand"),
    ],
)
def test_recorded_events_are_answered(slack, model, shared_data, file, name, heard):
    text = (shared_data / "platforms/recorded-chat" / file).read_text()
    text = text.replace(json.loads(text)["botUserId"], BOT).replace("https://", f"{slack.url}/")
    payload = json.loads(text)[name]
    event = payload["event"]
    user = slack.user("recorded", id=event["user"])
    for id in (event["channel"], "C00FAKECHAN2"):
        slack.channel("recorded", [user], id=id, is_im=id.startswith("D"))
    start = Post(event["channel"], user, slack.next_ts(), "")
    slack.deliver("events_api", payload)
    slack.answer(start, ANSWER)
    assert heard in model.prompts()[-1]


def test_a_recorded_command_is_answered(slack, shared_data):
    file = shared_data / "platforms/recorded-chat/slash-commands/slack.json"
    payload = json.loads(file.read_text())["slashCommand"]
    user, channel = slack.user("recorded", id=payload["user_id"]), payload["channel_id"]
    start = Post(channel, user, slack.next_ts(), "")
    slack.deliver("slash_commands", payload | {"response_url": slack.response_url(user, channel)})
    assert slack.answer(start, "remember", ephemeral=True).only_for == user


def test_requests_use_the_documented_arguments(slack, shared_data, ada, general):
    slack.answer(slack.mention(ada, general, "Hello"), ANSWER)
    checked = set()
    for file in (shared_data / "platforms/slack-methods").glob("*.json"):
        documented = json.loads(file.read_text())["args"]
        required = {name for name, argument in documented.items() if argument.get("required")}
        for call in slack.called(file.stem):
            assert required <= call.keys() - {"token"} <= documented.keys(), file.stem
            checked.add(file.stem)
    assert checked >= {"chat.postMessage", "chat.update", "conversations.members", "users.info"}
