"""The agent view, statuses and streams, with the client in this process."""

import asyncio
from datetime import timedelta

import pytest
from django.utils import timezone

from bot.access import people
from bot.chat import dispatch, recovery
from bot.core import services
from bot.events import Button, Reply, Speaker
from bot.models import Receipt, RunState, ScheduledItem
from bot.platforms.slack import agent, api, setup
from bot.platforms.slack.answers import MessageOutlet
from bot.platforms.slack.outlet import Chat
from memory.spaces import workflows
from tests.support.harness import wait_until
from tests.support.standins.slack import TEAM

ANSWER = "One **two** three four"


@pytest.fixture
def slack(standin, model):
    standin.allows_agents = True
    yield standin
    assert standin.violations == []


@pytest.fixture
def model(model_server):
    model_server.reply = ANSWER
    return model_server


def wait_for_stream(slack, asked, text):
    return wait_until(lambda: [p for p in slack.since(asked) if p.streaming and p.text == text])[0]


def write(slack, asked, *steps):
    """Give an outlet each draft, event or reply, and return the messages that are left."""

    async def run():
        app = api.identify(api.make_web_client())
        outlet = MessageOutlet(Chat(slack.bot_token), app, asked.channel, asked.payload(), False)
        for step in steps:
            if isinstance(step, str):
                await outlet.draft(step)
            elif isinstance(step, Reply):
                await outlet.send(step)
            elif waiting := step(outlet):
                await waiting
        await outlet.withdraw_draft()

    asyncio.run(run())
    assert not any(post.streaming for post in slack.since(asked))
    assert slack.statuses.get(asked.ts) in {"active", "", None}
    return slack.since(asked)


@pytest.fixture
def asked(slack, home, ada, general):
    return slack.write(ada, general, "Count")


def test_a_dm_becomes_a_thread_with_a_status_and_a_streamed_answer(slack, start, model, ada):
    start()
    stall = model.stall(after=3)
    asked = slack.dm(ada, "Count the kiwis")
    live = wait_for_stream(slack, asked, "One **two**")
    assert (live.thread, slack.statuses[asked.ts]) == (asked.ts, "processing")
    stall.release()
    assert slack.answer(asked, ANSWER) is live
    wait_until(lambda: slack.statuses[asked.ts] == "active")
    assert "I store what you say" in live.blocks[1]["elements"][0]["text"]
    assert (slack.since(asked), slack.called("chat.update")) == ([live], [])

    slack.answer(slack.dm(ada, "Again", thread=asked.ts), "four")
    assert [m["content"] for m in model.requests[-1]["messages"]].count(ANSWER) == 1


def test_each_suggested_prompt_is_answered_with_no_model(slack, start, ada, monkeypatch):
    for name in ("ROSEMARY_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    start()
    direct = slack.dm_channel(ada)
    slack.event({"type": "app_home_opened", "user": ada, "channel": direct, "tab": "messages"})
    prompts = wait_until(lambda: slack.prompts.get(direct))
    assert prompts == setup.build_manifest()["features"]["agent_view"]["suggested_prompts"]
    said = [slack.answer(slack.dm(ada, prompt["message"])).text for prompt in prompts]
    for text, words in zip(said, ("channel", "0 facts", "no reminders", "forget"), strict=True):
        assert words in text


def test_only_the_asker_can_stop_an_answer(slack, start, model, home, ada, bo, general):
    start()
    for user, ending in ((bo, "One *two* three four"), (ada, dispatch.STOPPED)):
        stall = model.stall(after=3)
        asked = slack.mention(ada, general, "Count")
        live = wait_for_stream(slack, asked, "One **two**")
        slack.press_stop(user, asked)
        slack.settle()
        wait_until(lambda: user == bo or slack.statuses[asked.ts] == "active")  # noqa: B023
        stall.release()
        assert slack.answer(asked, ending) is live
    assert live.text == f"One *two* three\n\n{dispatch.STOPPED}"
    assert "".join(path.read_text() for path in home.rglob("*.md")).count("**two**") == 1


def test_stopping_pauses_a_run(slack, start, model, ada):
    me = people.identify(Speaker("slack", ada, "ada", TEAM))
    workflows.save(services.get_catalog(), me.space, "notes", "1. Write it\n2. Shorten it")
    start()
    stall = model.stall()
    asked = slack.dm(ada, "run notes")
    assert stall.reached.wait(30)
    slack.press_stop(ada, asked)
    wait_until(lambda: slack.statuses[asked.ts] == "active")
    stall.release()
    slack.answer(asked, dispatch.STOPPED)
    assert (ScheduledItem.objects.get().state, len(model.prompts())) == (RunState.PAUSED, 1)


def test_an_older_app_answers_a_dm_in_place_and_streams_in_a_thread(
    slack, start, model, ada, general
):
    slack.scopes = set(setup.SCOPES)
    start()
    answer = slack.answer(slack.dm(ada, "Count"), "four")
    assert (answer.thread, answer.earlier[0], slack.statuses) == ("", "_Thinking…_", {})
    stall = model.stall(after=3)
    asked = slack.mention(ada, general, "Count")
    wait_for_stream(slack, asked, "One **two**")
    stall.release()
    slack.answer(asked, ANSWER)
    assert [call["status"] for call in slack.called(agent.THREAD_STATUS)] == ["is thinking…", ""]
    assert slack.called(agent.SESSION_STATUS) == []


def test_a_workspace_that_refuses_is_not_asked_at_every_turn(slack, start, ada, general):
    slack.allows_agents = False
    start()
    assert slack.answer(slack.dm(ada, "Count"), "four").thread == ""
    for _ in range(2):
        assert slack.answer(slack.mention(ada, general, "Count"), "four").earlier
    assert len(slack.called(agent.SESSION_STATUS)) == len(slack.called(agent.THREAD_STATUS)) == 1


def test_a_stream_that_a_crash_left_open_is_finished(slack, start, ada, general, monkeypatch):
    monkeypatch.setattr(recovery, "LOOK_SECONDS", 0.05)
    asked = slack.write(ada, general, f"<@{slack.bot}> Count")
    to = {"thread_ts": asked.ts, "recipient_user_id": ada, "recipient_team_id": TEAM}
    left = slack.api_chat_startstream({"channel": general, "markdown_text": "Once", **to})["ts"]
    due = timezone.now() - timedelta(seconds=1)
    id = f"{general}:{asked.ts}"
    Receipt.objects.create(platform="slack", message=id, due=due, attempts=1, draft=left)
    start()
    answer = slack.answer(asked, "One *two* three four")
    assert (answer.ts, slack.since(asked)) == (left, [answer])


def test_a_streamed_answer_has_its_buttons_and_keeps_its_words_without_them(
    slack, start, ada, asked
):
    reply = Reply("One two three", notes=("Small <!here>",), buttons=(Button("Help", "help"),))
    (answer,) = write(slack, asked, "", "One two", reply)
    assert (answer.text, answer.earlier) == ("One two three", [])
    words = answer.blocks[:2]
    assert [block["type"] for block in answer.blocks] == ["rich_text", "context", "actions"]
    start()
    assert slack.press(ada, answer, "Help").thread == asked.ts
    wait_until(lambda: answer.blocks == words)


@pytest.mark.parametrize(
    "ping", ["<!channel>", "\\<@U1\\>", "@here", "[x](!here)", "&lt;!here&gt;", "[x]: !here"]
)
def test_no_ping_is_streamed_however_it_is_cut(slack, asked, ping):
    text = f"Tell them all {ping} now please"
    drafts = [text[:end] for end in range(12, len(text))]
    (answer,) = write(slack, asked, "", *drafts, Reply(text))
    assert answer.earlier[0] == "Tell them all"
    assert (answer.text.endswith("now please"), answer.blocks) == (True, [])


def test_links_and_other_scripts_are_streamed(slack, asked):
    text = "If a < b, see [this](https://a.example/x) 日本語です"
    (answer,) = write(slack, asked, *(text[:end] for end in range(len(text) + 1)), Reply(text))
    assert (answer.text, answer.earlier) == (text, [])
    assert "markdown_text" not in slack.called("chat.stopStream")[0]


@pytest.mark.parametrize(
    ("method", "error", "times"),
    [
        ("chat.startStream", "channel_type_not_supported", 1),
        ("chat.appendStream", "ratelimited", 1),
        ("chat.stopStream", "invalid_blocks", 1),
        ("chat.stopStream", "ratelimited", 2),
        (agent.SESSION_STATUS, "internal_error", 1),
    ],
)
def test_the_answer_arrives_whole_and_once_whatever_fails(slack, asked, method, error, times):
    slack.fail(method, error, times=times)
    reply = Reply("One two three four", buttons=(Button("Help", "help"),))
    (answer,) = write(slack, asked, "", "One two", "One two three", reply)
    assert (answer.text, [*answer.buttons]) == (reply.text, ["Help"])


def test_an_expired_stream_is_finished_by_an_edit(slack, asked):
    def expire(_):
        slack.posts[-1].streaming = False

    (answer,) = write(slack, asked, "", "One two", expire, "One two three", Reply("One two three."))
    assert (answer.text, answer.earlier[0]) == ("One two three.", "One")


def test_an_answer_that_was_rewritten_or_is_long_replaces_its_stream(slack, asked):
    (answer,) = write(slack, asked, "", "Let me look", Reply("It is Tuesday."))
    assert (answer.text, answer.blocks) == ("It is Tuesday.", [])
    answer.deleted = True
    long = "word " * 2500
    posts = write(slack, asked, "", long[:100], Reply(long))
    assert " ".join(post.text for post in posts).split() == long.split()


def test_a_private_or_withdrawn_answer_leaves_nothing_in_the_channel(slack, ada, asked):
    assert write(slack, asked, "", "One two") == []
    (answer,) = write(slack, asked, "", "One two", Reply("One two, privately", private=True))
    assert answer.only_for == ada


def test_progress_is_a_status_that_is_kept_up_and_not_part_of_the_answer(slack, asked, monkeypatch):
    slack.scopes.remove(api.AGENT_SCOPE)
    monkeypatch.setattr(agent, "RENEW_SECONDS", 0.01)

    async def search(outlet):
        await outlet.show_progress("**Searching**…")
        calls = len(slack.calls)
        await asyncio.to_thread(wait_until, lambda: len(slack.calls) > calls + 1)
        assert (slack.statuses[asked.ts], slack.since(asked)) == ("Searching…", [])
        monkeypatch.setattr(agent, "RENEW_SECONDS", 90)
        await outlet.draft("")

    (answer,) = write(slack, asked, search, "One two", Reply("One two"))
    assert (answer.text, answer.earlier) == ("One two", [])


def test_its_own_stream_is_not_stored_as_another_bots_post(slack, start, home, ada, general):
    start()
    slack.command(ada, general, "listen")
    slack.say("", general, "Streamed words", subtype="bot_message", bot_id="B0ROSEMARY")
    slack.alert(general, "CI", "Build passed")

    def read():
        return "".join(path.read_text() for path in home.rglob("*.md"))

    wait_until(lambda: "Build passed" in read())
    assert "Streamed words" not in read()
