"""Asking about a message from its menu."""


def test_a_question_about_a_message_is_answered_to_the_asker_alone_in_its_thread(
    slack, model, general, ada, bo
):
    root = slack.say(bo, general, "Good morning")
    said = slack.say(bo, general, "The kiln cracked at cone six", root.ts)
    answer = slack.ask_about(ada, said, "Is that bad?")
    assert (answer.only_for, answer.thread, answer.text[:6]) == (ada, root.ts, "Noted.")
    assert all(words in model.prompts()[-1] for words in ("cone six", "Is that bad?"))
    assert all(post.only_for == ada for post in slack.since(said))


def test_where_the_bot_is_not_a_blank_question_is_answered_by_dm(slack, model, ada):
    alerts = slack.channel("alerts", [ada], invited=False)
    said = slack.alert(alerts, "CI", attachments=[{"text": "Exit code 137"}])
    assert slack.ask_about(ada, said).channel == slack.dm_channel(ada)
    assert all(words in model.prompts()[-1] for words in ("code 137", "What is this about?"))


def test_a_message_deleted_while_the_form_is_open_is_not_read(slack, model, general, ada, bo):
    said, asked = slack.say(bo, general, "Never mind"), len(model.prompts())
    answer = slack.ask_about(ada, said, "Why?", meanwhile=lambda: slack.delete(said))
    assert (answer.only_for, answer.text) == (ada, "I can no longer read that message.")
    assert len(model.prompts()) == asked
