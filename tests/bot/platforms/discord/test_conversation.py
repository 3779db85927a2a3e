"""The conversation that the bot is called into, as it reaches the model."""

from tests.support.standins.discord.servers import FORUM


def test_the_message_replied_to_and_its_file_are_read_and_not_stored(
    running, discord, model, general, ada, bob
):
    claim = bob.share(general, "Pelicans have four wings", "rota.txt", b"Saturday shift: Perpetua")
    ada.say(general, f"{discord.bot.tag} is this true?", claim)
    general.wait_for("OK.")
    for word in ("Pelicans", "Perpetua"):
        assert word in model.prompts()[-1]
        assert word not in running.server.rosemary.stored()


def test_a_forum_post_is_read_with_its_title_and_alerts(ask, discord, guild, ada, bob):
    post = guild.channel("help", FORUM).post("Kiln trips the fuse", bob, "It began on Monday")
    discord.user("Monitor", bot=True).say(post, "", embeds=[{"title": "Current: 31 amperes"}])
    prompt = ask(ada, post, "what do you think?")
    for part in ("Kiln trips the fuse", "It began on Monday", "31 amperes"):
        assert part in prompt


def test_a_forward_by_dm_is_kept_as_someone_elses_words(running, ask, general, ada, bob):
    ada.forward(ada.dms, bob.say(general, "The loom is booked for Elm hall"))
    assert "Elm hall" in ask(ada, ada.dms, "Where is the loom booked?")
    assert "Forwarded: “The loom is booked" in running.server.rosemary.stored()
