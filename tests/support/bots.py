"""Both platforms' stand-ins and a model, with one person on each who can DM the bot."""

from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.harness import wait_until
from tests.support.standins.discord import DiscordStandIn
from tests.support.standins.model import ModelStandIn, read_question
from tests.support.standins.slack import SlackStandIn


def echo(body):
    return f"You said {read_question(body).split()[-1]} to me."


class DiscordPerson:
    def __init__(self, guild):
        self.user = guild.join("Ada")

    def say(self, text):
        return self.user.dm(text)

    def repeat(self, message):
        message.deliver()

    def withdraw(self, message):
        """Unnoticed by the bot."""
        del message.channel.messages[message.id]

    def shown(self):
        return [reply.content for reply in self.user.dms.replies]


class SlackPerson:
    def __init__(self, slack):
        self.slack, self.user = slack, slack.user("ada")

    def say(self, text):
        post = self.slack.dm(self.user, text)
        self.slack.settle()
        return post

    def repeat(self, post):
        self.slack.announce(post, attempt=1)

    def withdraw(self, post):
        post.deleted = True

    def shown(self):
        here = (self.slack.bot, self.slack.dm_channel(self.user), False)
        return [p.text for p in list(self.slack.posts) if (p.user, p.channel, p.deleted) == here]


def answered(person, *words):
    """Wait for the answers to messages that end in these words. They must be all that is shown."""
    wanted = [f"You said {word} to me." for word in words]

    def shown():
        return [text.split("\n")[0] for text in person.shown()]

    wait_until(lambda: shown() == wanted, explain=lambda: str(shown()))


@contextmanager
def platforms():
    with (
        DiscordStandIn() as discord,
        SlackStandIn() as slack,
        ModelStandIn(echo, upkeep_apart=True) as model,
    ):
        guild = discord.guild()
        yield SimpleNamespace(
            discord=discord,
            slack=slack,
            model=model,
            env=discord.env | slack.env | model.env | {"ROSEMARY_RATE_LIMIT": 0},
            people=lambda: {"discord": DiscordPerson(guild), "slack": SlackPerson(slack)},
        )


def connected(server):
    for part in ("Discord", "Slack"):
        server.wait_for(f"{part}: ready")
