"""Who can recall a team's imported channels."""

from datetime import UTC, datetime

import pytest

from bot.access import audience, people
from bot.actions import erasure, sessions
from bot.actions.imports import run
from bot.actions.imports.teams import Team
from bot.chat import edits
from bot.errors import Refused
from bot.models import Person
from memory.errors import InvalidInput
from tests.support import exports
from tests.support.standins.slack import TEAM
from tests.support.talking import on_disk


@pytest.fixture
def bring_slack(bring, ada, bo):
    def run(**channels):
        files = exports.slack(TEAM, ada.speaker.id, bo.speaker.id, **channels)
        return bring(files, team=Team(TEAM))

    return run


def test_channels_that_slack_does_not_know_keep_the_exports_privacy(
    team, ada, bo, bring_slack, found
):
    lobby = team.channel("lobby", ada, bo)
    bring_slack(general="COLD1", board="GOLD1")

    assert "Wombatville" in bo.say("Where is the offsite?", lobby).text
    assert "Globex" not in ada.say("Who is the merger with?", lobby).text
    assert [item.speaker for item in found("Globex", ada.identity)] == [ada.identity.id]
    assert not found("Globex", bo.identity)
    assert found("Wombatville")
    assert not found("Globex")
    assert not found("Wombatville", people.identify_local("stranger"))
    assert not found("Wombatville", team.person("Gil", guest=True).identity)


def test_slack_overrules_the_export_even_after_it_hides_the_channel(
    team, ada, bo, bring_slack, found
):
    general = team.channel("general", ada, private=True)
    bring_slack(general=general.channel)
    assert found("Wombatville", ada.identity)
    assert not found("Wombatville", bo.identity)

    del team.slack.channels[general.channel]
    team.refresh()
    assert not found("Wombatville", bo.identity)
    assert not found("Wombatville")


def test_what_the_bot_has_heard_and_what_paused_people_said_is_left_out(
    team, ada, bo, bring_slack, found
):
    general = team.channel("general", ada, bo)
    ada.say("The offsite is in Wombatville", general, id=f"{general.channel}:1709280000.000100")
    people.set_paused(bo.identity, True)
    report = bring_slack(general=general.channel)

    assert report["new"] == 2
    assert report["reasons"]["messages from people who have paused memory"] == 1
    assert not found("drives", ada.identity)


def test_what_was_said_before_an_erasure_or_during_a_pause_is_left_out(home, ada, bo, bring_slack):
    erasure.erase_person(ada.identity, ada.identity.person)
    Person.objects.filter(pk=bo.identity.person_id).update(
        paused_at=datetime(2024, 1, 1, tzinfo=UTC), resumed_at=datetime(2024, 6, 1, tzinfo=UTC)
    )
    with pytest.raises(InvalidInput, match="during a pause, or from before an erasure"):
        bring_slack()
    assert not on_disk(home, "Wombatville") + on_disk(home, "Who drives")


def test_a_command_to_the_bot_is_left_out(home, bring):
    files = exports.slack()
    files["users.json"] = [*files["users.json"], {"id": "U9", "name": "Rosemary", "is_bot": True}]
    said = ["<@U9> memory forget axolotl", "<@U9> how is my memory?"]
    files["general/2024-03-09.json"] = [
        {"ts": f"170997120{n}.1", "user": "U1", "text": text} for n, text in enumerate(said)
    ]
    assert bring(files, team=Team("T1"))["reasons"]["commands to the bot"] == 1
    assert not on_disk(home, "axolotl")
    assert on_disk(home, "how is my memory")


def test_deleting_an_imported_message_on_slack_forgets_it(ada, bring_slack, found):
    bring_slack(general="COLD1")
    edits.apply_deletion("slack", "COLD1:1709280000.000100")
    assert not found("Wombatville", ada.identity)
    assert found("Globex", ada.identity)


def test_a_discord_channel_is_closed_until_the_operator_opens_it(bring, found):
    parent = "700000000000000002"
    files = {
        "a.json": exports.discord_channel(parent, "general", "Wombatville"),
        "b.json": exports.discord_channel(
            "700000000000000003", "t", "Quokka", 11, categoryId=parent, category="general"
        ),
        "c.json": exports.discord_channel("700000000000000004", "mods", "Globex", 12),
    }
    report = bring(files, team=Team("Book club"))
    assert [channel["visibility"] for channel in report["channels"]] == ["unknown", "private"]
    assert not found("Wombatville Quokka Globex")

    assert bring(files, team=Team(exports.GUILD, opened=["*"]))["new"] == 0
    assert {item.text for item in found("Wombatville Quokka Globex")} == {"Wombatville", "Quokka"}
    bring(files, team=Team(exports.GUILD, closed=["#general"]))
    assert not found("Wombatville Quokka Globex")


def test_only_an_operator_imports_into_a_team_and_only_channels(home, saved, bring):
    with pytest.raises(Refused, match="operator"):
        run.start(people.identify_local("bo"), saved(exports.slack()), Team("T1"))
    with pytest.raises(Refused, match="no channels"):
        bring(exports.SAMPLES["chatgpt"], team=Team("T1"))


@pytest.mark.parametrize("into", [Team(TEAM), None])
def test_a_threads_title_keeps_no_words_of_its_first_message(into, home, ada, bo, bring):
    people.set_paused(bo.identity, True)
    bring(exports.slack(TEAM, ada.speaker.id, bo.speaker.id), team=into)
    assert on_disk(home, "I do")
    assert not on_disk(home, "Who drives")


def test_an_undo_closes_a_channel_that_the_import_opened(me, bring, found):
    files = exports.SAMPLES["discord-chat-exporter"]
    report = bring(files, team=Team(exports.GUILD, opened=["*"]))
    run.take_back(run.get(me, report["id"]))
    assert bring(files, team=Team(exports.GUILD))["new"] == 1
    assert not found("Wombatville")


def test_a_channels_session_is_not_taken_for_the_private_copy_of_it(me, bring, found):
    files = exports.SAMPLES["discord-chat-exporter"]
    private = bring(files)
    bring(files, team=Team(exports.GUILD, opened=["*"]))
    reach = audience.get_private_reach(me)
    listed, _ = sessions.list_sessions(reach, sessions.Filter(), 0, 10)
    assert len(listed) == 2
    assert [sessions.get(reach, session.id) for session in listed] == listed

    run.take_back(run.get(me, private["id"]))
    assert [item.space.is_personal for item in found("Wombatville")] == [False]
