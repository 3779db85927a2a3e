from bot.chat.commands import LISTED
from tests.support.harness import wait_until
from tests.support.standins.discord.servers import MANAGE_MESSAGES


def test_every_command_is_a_subcommand_of_memory(discord):
    memory, *actions = discord.commands
    assert memory["name"] == "memory"
    assert {action["name"] for action in actions} == {"Remember this", "Ask about this"}
    assert [option["name"] for option in memory["options"]] == list(LISTED)


def test_a_slash_command_is_answered_for_the_asker_alone(general, ada, bob):
    assert ada.command(general, "remember", "My tea is lapsang").wait_for().ephemeral
    assert ada.command(general, "search", "tea").wait_for("lapsang").ephemeral
    assert "lapsang" not in bob.command(general, "show").wait_for().content
    assert general.replies == []


def test_a_command_that_is_late_or_repeated_is_not_run_again(discord, general, ada):
    command = ada.command(general, "help").deliver()
    command.wait_for("search")
    wait_until(lambda: len(discord.requests(f"POST /interactions/{command.id}")) == 2)
    ada.command(general, "show").wait_for()
    assert command.replies[0].versions[1:] == [command.replies[0].content]


def test_a_private_result_asked_by_mention_comes_by_dm_or_not_at_all(general, ada):
    ada.command(general, "remember", "My tea is lapsang").wait_for()
    ada.mention(general, "memory search tea")
    ada.dms.wait_for("lapsang")
    ada.accepts_dms = False
    ada.mention(general, "memory search tea")
    general.wait_for("couldn't send you a DM")
    assert not any("lapsang" in text for reply in general.replies for text in reply.versions)


def test_listening_is_for_moderators_and_is_announced_to_all(ask, general, ada, bob):
    general.overwrite(ada, allow=MANAGE_MESSAGES)
    assert bob.command(general, "listen").wait_for().ephemeral
    assert general.replies == []
    ada.command(general, "listen")
    general.wait_for("listen")
    bob.say(general, "The printer is called Gutenberg")
    assert "Gutenberg" in ask(ada, general, "What is the printer called?")


def test_where_the_bot_is_not_present_commands_work_as_in_private(discord, ada, bob):
    foreign = discord.guild()
    lounge = foreign.channel("lounge")
    foreign.join(ada)
    foreign.kick_bot()
    ada.command(ada.dms, "remember", "My tea is lapsang").wait_for()
    for channel in (ada.group_dm(bob), lounge):
        assert ada.command(channel, "search", "tea").wait_for("lapsang").ephemeral
        assert channel.replies == []
