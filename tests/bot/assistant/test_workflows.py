"""Planning, stopping and resuming runs."""

import re
from unittest.mock import Mock

import pytest

from bot.access import channels, people
from bot.access.directory import Unreachable
from bot.actions import pages
from bot.assistant.workflows import calls
from bot.events import Resumed
from bot.platforms.slack.directory import SlackDirectory
from tests.support.scripts import in_turn, last_message, press, run_id, save
from tests.support.talking import Talker


def test_a_run_fills_parameters_asks_and_waits_for_approval(ada, model_server):
    ada.command("remember Version 2.1 fixes the login bug")
    save(
        ada,
        "release",
        "Search: version {version}",
        "Ask: Who signs it?",
        "Write {tone=short} notes for {version}",
        "Remember: {previous}",
        "Remind: in 1 hour to announce {version}",
    )
    model_server.reply = "Login works again."
    assert "use for “version”" in ada.say("Run my release").text
    assert "Who signs it?" in ada.say("2.1").text
    assert "Login works again.\n\nShall I remember that?" in ada.say("Wilhelmina").text
    (prompt,) = model_server.prompts()
    assert all(words in prompt for words in ("short notes for 2.1", "login bug", "Wilhelmina"))
    assert "works again" not in ada.command("show").text

    assert "“announce 2.1”" in ada.say("yes").text
    assert "works again" in ada.command("show").text
    assert "done, 7 of 7 steps" in ada.command("workflows").text


def test_prose_is_planned_with_memory_and_a_plan_can_only_read(ada, model_server):
    ada.command("remember The offsite is in Porto")
    pages.save_workflow(ada.identity, "invite", "Write an invitation to the offsite.")
    look, write = {"kind": "search", "text": "offsite"}, {"kind": "prompt", "text": "Invite them"}
    model_server.reply = in_turn({"steps": [look, write]}, "Come to Porto.")
    assert ada.command("run invite").text == "**invite**\n\nCome to Porto."
    assert "Porto" in model_server.prompts()[0]

    model_server.reply = in_turn({"steps": [{"kind": "remember", "text": "Pay"}, write]}, "Come.")
    assert ada.command("run invite").text == "**invite**\n\nCome."
    assert "says: Write an invitation to the offsite.\n" in last_message(model_server.requests[-1])


def test_a_failed_run_goes_on_from_another_surface_without_repeating(ada, model_server):
    site = Talker.local("Ada")
    people.link(ada.identity.person, site.identity.person)
    save(ada, "poem", "Write a line", "Write another")
    model_server.reply = lambda _: model_server.fail() or "Roses are red."
    stopped = ada.command("run poem")
    assert "It stopped at step 2 of 2. The model service had an error" in stopped.text
    assert "had an error" in ada.command(f"run show {run_id(stopped)}").notes[0]

    model_server.reply = "Violets are blue."
    reply = press(site, stopped, "Resume")
    assert (reply.resumed, reply.text[-5:]) == (Resumed(run_id(stopped), 2, 2), "blue.")
    assert [prompt.count("Roses") for prompt in model_server.prompts()] == [0, 1, 1]
    assert press(site, stopped, "Resume").text == "That run is done."


@pytest.mark.parametrize("verb", ["pause", "cancel"])
def test_a_run_is_stopped_after_the_step_that_has_begun(ada, bo, model_server, later, verb):
    save(ada, "poem", "Approve: Begin?", "Write a line", "Write another")
    id = run_id(ada.command("run poem"))
    assert bo.command(f"run {verb} {id}").problem == "not_found"
    assert ada.command(f"run answer {id} maybe").problem == "conflict"
    model_server.reply = in_turn(lambda _: ada.command(f"run {verb} {id}") and "One.", "Two.")
    assert re.search(rf"(?i)One\.\n\n{verb}", ada.command(f"run approve {id}").text)
    assert (later(hours=1), len(model_server.requests)) == ([], 1)
    assert ("Two." in ada.command(f"run resume {id}").text) == (verb == "pause")
    later(days=31)
    assert ada.command(f"run show {id}").problem == "not_found"


def test_a_channels_run_resumed_in_private_keeps_to_the_channel(ada, general, model_server, later):
    ada.command("remember The offsite surprise is a zeppelin")
    save(
        ada,
        "news",
        "Approve: Post?",
        "Write about the offsite",
        space=channels.register(general).space,
    )
    waiting = ada.say("run news", general)
    model_server.reply = "It is soon."
    assert press(ada, waiting, "Approve").text == r"That run goes on in \#general."
    assert "zeppelin" not in model_server.prompts()[-1]
    ((place, reply),) = later()
    assert (place.channel, reply.text) == (general.channel, "**news**\n\nIt is soon.")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("run nothing", calls.UNKNOWN),
        ("run greet colour=red", "takes name=…"),
        ('run greet name="Bo', "not closed"),
        ("run long", "at most 20 steps"),
        ("run greet Bo", "needs a model"),
    ],
)
def test_what_cannot_run_says_why(ada, line, complaint):
    save(ada, "greet", "Greet {name}")
    save(ada, "long", *["Go on"] * 21)
    assert complaint in (ada.say(line) if "=" in line else ada.command(line)).text


def test_a_saved_command_is_found_by_name_or_by_its_words(ada, model_server):
    text = "## prune\n\nFrees disk space:\n\n```sh\ndocker system prune ${FLAGS}\n```\n"
    pages.write(ada.identity, ada.identity.space, "commands", text, None)
    assert "prune ${FLAGS}" in ada.command("workflows prune").text
    ada.say("How do I free disk space?")
    assert "docker system prune" in model_server.prompts()[-1]


def test_a_digest_is_posted_on_schedule_to_the_audience_of_that_day(team, ada, bo, general, later):
    plans = team.channel("plans", ada, bo)
    ada.command("listen", plans)
    save(ada, "digest", "Catchup: 30 days", space=channels.register(general).space)
    assert "Only a moderator" in bo.say("run digest every Friday at 17:00", general).text
    assert "every Friday, next on" in ada.say("run digest every Friday at 17:00", general).text
    bo.say("We decided on the zeppelin", plans, addressed=False)
    ((place, reply),) = later(days=7)
    assert (place.channel, "zeppelin" in reply.text) == (general.channel, True)

    save(ada, "digest", "Catchup: 29 days", space=channels.register(general).space)
    team.slack.channels[plans.channel]["is_private"] = True
    team.refresh()
    ((_, reply),) = later(days=7)
    assert "Nothing was said" in reply.text

    team.slack.channels[general.channel]["creator"] = bo.speaker.id
    team.refresh()
    ((place, reply),) = later(days=7)
    assert (place.private, "Only a moderator" in reply.text) == (True, True)


@pytest.mark.parametrize("aloud", [False, True])
def test_a_schedule_waits_while_the_platform_does_not_say_who_reads_what(
    team, ada, bo, general, later, monkeypatch, aloud
):
    plans = team.channel("plans", ada, bo)
    ada.command("listen", plans)
    save(ada, "news", "Catchup: 2 days", space=channels.register(general).space if aloud else None)
    ada.say("run news in 1 hour", general if aloud else None)
    bo.say("We decided on the zeppelin", plans, addressed=False)

    with monkeypatch.context() as down:
        down.setattr(SlackDirectory, "get_readers", Mock(side_effect=Unreachable))
        told = [reply.text for _, reply in later(hours=2)]
        assert "Slack did not say" in ada.command("catchup").text

    if aloud:
        assert (told, "zeppelin" in later(hours=1)[0][1].text) == ([], True)
    else:  # It may need no channel, so it runs.
        assert ["Slack did not say" in text for text in told] == [True]
