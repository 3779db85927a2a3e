"""Status, Setup and Channels say only what was observed."""

import html
import re
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from bot.access import channels, people, platforms
from bot.core import options, services, status
from bot.core.states import ProcessState
from bot.events import Speaker
from bot.jobs import runner
from bot.models import FailedAnswer, Job, JobKind, ProcessStatus, Setting, TokenUse
from bot.operations import readiness, spending
from bot.platforms.slack import api, setup
from memory.upkeep import compaction
from tests.support.harness import free_port
from tests.support.pasts import discord_past
from tests.support.standins.discord import DiscordStandIn
from tests.support.standins.model import ModelStandIn, error_body
from tests.support.standins.slack import SlackStandIn

STATUS, SETUP = "/operator/status/", "/operator/setup/"


def read_tiles(operator):
    tile = r'<h2 class="grow">(\w+)</h2><span class="state (\w+)'
    return dict(re.findall(tile, operator.sees(STATUS)))


def read_step(operator, name):
    return re.search(rf'id="{name}-step" class="step ?(\w*)', operator.sees(SETUP))[1]


def greet(caller):
    return caller.send("POST", "/chat", {"message": "Hello"})


def test_the_models_tile_follows_its_answers_across_restarts(operator, model_server):
    readiness.warm_up(announce=True)
    assert (read_tiles(operator)["Model"], model_server.requests) == ("untested", [])
    greet(operator)
    assert (read_tiles(operator)["Model"], read_step(operator, "model")) == ("ready", "done")
    assert 'notice bad">' not in operator.sees(STATUS)

    key, model_server.key = model_server.key, "revoked"
    greet(operator), greet(operator)
    readiness.warm_up(announce=True)
    page = operator.sees(STATUS)
    assert (read_tiles(operator)["Model"], read_step(operator, "model")) == ("failed", "failed")
    assert re.search(r"refused the API key.*\n.*Changed: <time", page)
    assert "2 answers failed" in page

    model_server.key = key
    readiness.warm_up(announce=True)
    FailedAnswer.objects.update(at=timezone.now() - timedelta(hours=25))
    assert read_tiles(operator)["Model"] == "ready"
    assert "answers failed" not in operator.sees(STATUS)


def test_a_broken_answer_and_a_failed_job_are_counted(operator, model_server):
    model_server.reply = "One two three four"
    model_server.cut(after=2)
    operator("POST", "/chat", {"message": "I work at Globex as a welder"})
    model_server.key = "revoked"
    runner.run_all()
    assert re.search(r"1 answer failed.* \d jobs? ha\w+ failed", operator.sees(STATUS))


def test_one_refused_request_or_a_wrong_own_key_does_not_fail_the_model(
    operator, ada, model_server
):
    greet(operator)
    model_server.fail(400, error_body("Filtered.", "content_filter"))
    assert greet(operator).status_code == 502
    refused = ada.submit("/account/key/", key="mistyped").json()["message"]
    key, model_server.key = model_server.key, "adas-own"
    ada.submit("/account/key/", key="adas-own")
    model_server.key = key
    for told in (refused, greet(ada).json()["message"]):
        assert told.startswith("Your key was refused")
        assert "operator" not in told
    assert read_tiles(operator)["Model"] == "ready"


def test_the_button_tests_the_model_and_the_embedding_service(operator, model_server, monkeypatch):
    monkeypatch.setenv("ROSEMARY_EMBEDDINGS", "openai:small")
    operator.submit("/operator/check/")
    assert read_tiles(operator) == {"Model": "ready", "Search": "ready"}
    model_server.key = "revoked"
    operator.submit("/operator/check/")
    assert read_tiles(operator) == {"Model": "failed", "Search": "limited"}


def test_a_process_that_falls_silent_has_failed_unless_it_was_stopped(operator):
    long_ago = timezone.now() - timedelta(hours=1)
    for name, state, heard in (
        ("site", "ready", timezone.now() + timedelta(hours=1)),
        ("jobs", "ready", long_ago),
        ("slack", "off", long_ago),
    ):
        ProcessStatus.objects.create(name=name, state=state, since=long_ago, heartbeat=heard)
    assert read_tiles(operator) == {"Site": "ready", "Jobs": "failed", "Slack": "off"}


@pytest.mark.parametrize(
    ("platform", "standin", "name", "label"),
    [
        ("discord", DiscordStandIn, "DISCORD_BOT_TOKEN", "the bot token"),
        ("slack", SlackStandIn, "SLACK_BOT_TOKEN", "the bot token"),
        ("slack", SlackStandIn, "SLACK_APP_TOKEN", "the app token"),
    ],
)
def test_a_token_is_tested_before_it_replaces_one(
    operator, monkeypatch, platform, standin, name, label
):
    path = f"{SETUP}{platform}/"
    with standin() as service:
        tokens = {key: value for key, value in service.env.items() if key.endswith("TOKEN")}
        for key in service.env.keys() - tokens.keys():
            monkeypatch.setenv(key, service.env[key])
        assert operator.submit(path, **tokens).status_code == 200
        assert read_step(operator, platform) == ""
        status.report(platform, ProcessState.READY)
        saved = Setting.objects.get().saved
        told = operator.submit(path, **{name: "mistyped"}).json()["message"]
    assert f"refused {label}" in told
    assert "_TOKEN" not in told
    monkeypatch.setenv(f"{platform.upper()}_API_URL", f"http://127.0.0.1:{free_port()}/api")
    assert "could not be tested" in operator.submit(path, **{name: "other"}).json()["message"]
    assert (options.saved, Setting.objects.get().saved) == (tokens, saved)
    assert read_step(operator, platform) == "done"


def test_what_the_environment_sets_is_locked_and_never_dropped_silently(operator, monkeypatch):
    def choose(**fields):
        return operator.submit(f"{SETUP}model/", model="chosen", **fields)

    with ModelStandIn() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        page = operator.sees(SETUP)
        locked = re.findall(r'<(?:input|select) name="(\w+)"[^>]* disabled', page)
        assert locked == ["provider", "address"]
        assert "locked, because the environment sets <code>OPENAI_BASE_URL" in page
        for changed in ({"provider": "azure"}, {"address": f"{server.url}/other"}):
            assert "sets OPENAI_BASE_URL" in choose(key=server.key, **changed).json()["message"]
        assert choose(key="mistyped").json()["message"].startswith("The service refused that key")
        assert not options.saved
        assert choose(key=server.key).status_code == 200
        assert greet(operator).json()["reply"] == "OK."


def test_channels_say_when_the_bot_is_down_or_the_platform_is_silent(team, caller):
    mo = team.person("Mo")
    place = team.channel("launch", mo)
    mo.command("listen", place)
    mo, path = caller(mo.identity), f"/channels/{channels.get_space(place)}/"
    for state, stores in ((ProcessState.READY, True), (ProcessState.FAILED, False)):
        status.report("slack", state)
        assert ("every message here" in mo.sees(path).lower()) == stores
        for page in (mo.sees("/channels/"), mo.sees(path)):
            assert ("Slack bot is not connected" not in page) == stores
    assert mo("POST", "/memory/search", {"query": "launch"})["notes"] == []
    status.report("slack", ProcessState.READY)
    team.slack.scopes -= {"channels:history"}
    status.note_overhearing("slack", setup.can_overhear(api.identify(api.make_web_client())))
    assert "lacks a permission" in mo.sees(path)

    team.refresh()
    team.slack.fail("auth.test", times=100)
    page = mo.sees("/channels/")
    assert ("did not say which channels" in page, "No channels yet" in page) == (True, False)
    opened = mo.browser.get(path)
    assert (opened.status_code, "Slack is not connected" in opened.text) == (503, True)
    assert "Slack did not say" in mo("POST", "/memory/search", {"query": "launch"})["notes"][0]
    assert "Slack did not say" in greet(mo).text


def test_channels_say_when_discord_hides_messages(home, caller, monkeypatch):
    with discord_past(monkeypatch) as past:
        past.ada.command("listen", past.place)
        status.report("discord", ProcessState.READY)
        status.note_overhearing("discord", False)
        page = caller(past.ada.identity).sees(f"/channels/{channels.get_space(past.place)}/")
    assert "Message Content intent" in page
    assert "every message here" not in page.lower()


def test_channels_say_when_the_persons_platform_is_disconnected(home, caller):
    ada = caller(people.identify(Speaker("discord", "1", "Ada")))
    assert platforms.list_configured() == []
    assert "Discord is not connected" in ada.sees("/channels/")


def test_erasing_someone_keeps_the_token_totals_without_their_id(operator, ada, bob, model_server):
    for each in (ada, bob):
        greet(each)
    before = spending.get_spending(operator.identity).daily
    for each in (ada, bob):
        operator.submit("/operator/erase/", person=each.identity.id, confirm="erase")
    after = spending.get_spending(operator.identity)
    assert after.daily == before
    assert [(share.payer, share.used > 0) for share in after.today] == [("Overall", True)]
    assert list(TokenUse.objects.values_list("identity", "calls")) == [("", 2)]


def test_jobs_and_teams_go_by_their_names(operator, ada, team, model_server):
    mo = team.person("Mo")
    place = replace(team.channel("launch", mo), team_name="Acme")
    mo.say("Hello", place)
    for space in (ada.identity.space, channels.get_space(place)):
        Job.objects.create(kind=JobKind.DISTIL, space=space.path, attempts=1, error="It timed out.")
    page = html.unescape(operator.sees(STATUS))
    for name in ("Drawing lessons", "Ada's private memory", "A channel in Acme"):
        assert name in page
    assert page.count(">Acme<") == 2
    assert not re.search(rf"(?i)users/|teams/|{place.team}", strip_tags(page))


def test_a_private_channel_is_named_only_to_an_operator_who_is_in_it(operator, team):
    mo = team.person("Mo")
    place = team.channel("layoffs", mo, private=True)
    mo.say("Hello", place)
    space = channels.get_space(place)
    compaction.compact(services.get_catalog(), space, None, idle=timedelta())
    Job.objects.create(kind=JobKind.DISTIL, space=space.path, attempts=1, error="It timed out.")
    for path in (STATUS, "/operator/storage/"):
        assert "A channel in" in operator.sees(path)
        assert "layoffs" not in operator.sees(path)
    people.link(operator.identity.person, mo.identity.person)
    for path in (STATUS, "/operator/storage/"):
        assert "#layoffs in" in operator.sees(path)
