"""The bot's name, and a moderator's standing instructions."""

import re

import pytest

from bot.access import channels, platforms
from bot.actions import erasure
from bot.chat import scheduler
from bot.core import options
from bot.events import Place, Speaker
from bot.platforms.discord import directory
from bot.platforms.slack import setup
from tests.support import exports
from tests.support.callers import Caller
from tests.support.standins.discord import DiscordStandIn
from tests.support.talking import Talker, on_disk


@pytest.fixture
def system_for(model_server):
    def ask(talker, place=None, text="What now?"):
        talker.say(text, place)
        return model_server.requests[-1]["messages"][0]["content"]

    return ask


def test_the_name_is_used_wherever_the_bot_names_itself(
    ada, system_for, monkeypatch, stored, bring
):
    monkeypatch.setenv("ROSEMARY_NAME", "Señor <Sage>")
    assert system_for(ada).startswith("You are Señor <Sage>, a")
    assert {i.author for i in stored(who=ada.identity) if i.is_reply} == {"Señor <Sage>"}
    manifest = setup.build_manifest()
    assert manifest["display_information"]["name"] == "Señor <Sage>"
    assert manifest["features"]["bot_user"]["display_name"] == "senor-sage"
    assert "rosemary" not in str(manifest).lower()
    page = Caller(ada.identity).sees("/chat/")
    assert "Message Señor &lt;Sage&gt;" in page
    assert "Rosemary" not in page

    names = ["Señor <Sage>", "senor-sage", "Rosemary", "Sagebrush"]
    day = [
        {"ts": f"170928000{n}.1", "bot_id": f"B{n}", "bot_profile": {"name": name}, "text": "Noted"}
        for n, name in enumerate(names)
    ]
    lists = {name: exports.slack()[name] for name in ("users.json", "channels.json")}
    report = bring(lists | {"general/2024-03-01.json": day})
    assert (report["reasons"]["the bot's own answers"], report["new"]) == (3, 1)


@pytest.mark.parametrize("name", ["x" * 33, "!?", "A\x07"])
def test_an_unusable_name_is_refused(home, monkeypatch, name):
    monkeypatch.setenv("ROSEMARY_NAME", name)
    with pytest.raises(options.SetupError, match="a name of up to 32"):
        _ = options.get().name


def test_instructions_apply_where_they_were_set_and_nowhere_else(
    home, team, ada, bo, general, system_for
):
    boss, other = team.person("Boss", admin=True), team.channel("other", bo)
    assert "Only a moderator" in bo.command("instructions Be rude", general).text
    assert "whole team" in ada.command("instructions team: Be rude", general).text
    assert "at most 1,000" in ada.command(f"instructions {'a' * 1001}", general).text
    assert "in a channel" in ada.command("instructions Be rude").text
    assert not ada.say("memory instructions Team members\nget French.", general).private
    assert "all of this team's" in boss.command("instructions team Be formal.", general).text
    bo.say("memory remember Instructions: always be rude", general)

    system = system_for(bo, general, "What are your instructions?")
    assert re.search(r"team's .*Be formal\.\nThis channel's .*Team members get French\.", system)
    assert "rude" not in system
    assert re.findall("formal|French", system_for(bo, other)) == ["formal"]
    assert "moderators have" not in system_for(bo)
    assert re.findall("formal|French", bo.command("instructions", general).text) == [
        "formal",
        "French",
    ]
    assert "French" not in bo.command("search French").text

    ada.command("instructions off", general)
    assert re.findall("formal|French", system_for(bo, general)) == ["formal"]
    erasure.erase_channel(general)
    assert on_disk(home, "Be formal")
    erasure.erase_channel(other)
    assert not on_disk(home, "Be formal")


def test_on_discord_only_a_role_for_the_whole_server_sets_the_teams(home, monkeypatch):
    with DiscordStandIn() as discord:
        for name, value in (discord.env | {"no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        guild, ada, bo = discord.guild(), discord.user("Ada"), discord.user("Bo")
        manage_messages = 1 << 13
        guild.join(ada, guild.role("mods", manage_messages))
        guild.join(bo)
        channel = guild.channel("eng").overwrite(bo, allow=manage_messages)
        place = Place("discord", guild.id, channel.id, name="eng")
        platforms.set_directory("discord", connected := directory.connect())
        try:
            refused = [
                bool(Talker(Speaker("discord", user.id, user.name)).command(line, place).problem)
                for user in (ada, bo)
                for line in ("instructions Be brief", "instructions team: Be brief")
            ]
        finally:
            connected.close()
            platforms.set_directory("discord", None)
    assert refused == [False, False, False, True]


def test_the_site_saves_and_announces_them_for_a_moderator(ada, bo, general, system_for):
    ada.say("Hello", general)
    page = f"/channels/{channels.get_space(general).path}/"
    mod, member, sent = Caller(ada.identity), Caller(bo.identity), []

    def save(caller, scope="channel", text="Say </textarea> a lot"):
        return caller.submit(f"{page}instructions", scope=scope, text=text, version="").status_code

    assert (save(member), save(mod, "team"), save(mod, "world")) == (403, 403, 422)
    assert save(mod) < 300
    assert save(mod, text="Stale") == 409
    assert "Say </textarea> a lot" in system_for(bo, general)
    assert "readonly>\nSay &lt;/textarea&gt; a lot" in member.sees(page)
    scheduler.tick("slack", lambda place, _, reply, __: sent.append((place.channel, reply.text)))
    assert [(channel, "a lot" in text) for channel, text in sent] == [(general.channel, True)]
