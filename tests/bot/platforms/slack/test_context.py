"""What the running bot sees of the conversation that it is called into."""

from tests.support.harness import wait_until


def test_a_mention_in_a_thread_sees_the_thread_and_does_not_store_it(
    slack, server, prompt_for, ada, bo, general
):
    root = slack.say(bo, general, "Shall we move to Quillfeather?")
    slack.say(ada, general, "It costs forty groats", root.ts)
    prompt = prompt_for(slack.mention(ada, general, "What do you think?", root.ts))
    assert prompt.index("Quillfeather") < prompt.index("forty groats")
    assert "Quillfeather" not in server.rosemary.stored()


def test_a_question_under_an_alert_sees_the_alert(slack, prompt_for, ada, general):
    alert = slack.alert(general, "CI", attachments=[{"title": "Failed", "text": "No inodes left"}])
    assert "No inodes left" in prompt_for(slack.mention(ada, general, "Why?", alert.ts))


def test_a_forward_by_dm_is_seen_and_stored_as_someone_elses(slack, server, prompt_for, ada):
    forward = {"is_share": True, "is_msg_unfurl": True, "author_name": "bo", "text": "Try Tenby"}
    sent = slack.say(ada, slack.dm_channel(ada), "Keep this", attachments=[forward])
    assert "Try Tenby" in prompt_for(sent)
    assert "Forwarded from bo: “Try Tenby”" in server.rosemary.stored()


def test_a_pasted_link_is_read_only_where_all_may_see_it(slack, prompt_for, ada, general):
    board = slack.channel("board", [ada], private=True)
    said = slack.say(ada, board, "We are buying Larkspur")
    link = f"<https://acme.slack.com/archives/{board}/p{said.ts.replace('.', '')}>"
    preview = [{"is_msg_unfurl": True, "text": said.text}]
    asked = slack.say(ada, general, f"<@{slack.bot}> True? {link}", attachments=preview)
    assert "Larkspur" not in prompt_for(asked)
    assert "Larkspur" in prompt_for(slack.dm(ada, f"True? {link}"))


def test_a_bots_post_is_stored_only_where_listened_and_never_answered(slack, server, ada, general):
    first = slack.alert(general, "CI", f"<@{slack.bot}> Build Osprey failed")
    slack.answer(slack.mention(ada, general, "Hello"), "Noted.")
    slack.command(ada, general, "listen on")
    second = slack.alert(general, "CI", attachments=[{"text": "Build Kestrel failed"}])
    wait_until(lambda: "Kestrel" in server.rosemary.stored())
    assert "Osprey" not in server.rosemary.stored()
    assert not any(post.thread in {first.ts, second.ts} for post in slack.since(first))
