"""Discord's REST API and gateway on loopback, with the service's limits and permissions.

    with DiscordStandIn() as discord:               # give the bot `discord.env`
        guild = discord.guild("Acme")
        general, ada = guild.channel("general"), guild.join("Ada")
        ada.mention(general, "hello")
        general.wait_for("Hi")                      # the bot's message that holds this text
        ada.command(general, "search", "tea").wait_for("tea")
        discord.fail("POST /channels", 429)         # the next matching request

Servers may be built before or after the bot connects. `discord.exchanges` has every request.
"""

from tests.support.standins.discord.gateway import Gateway
from tests.support.standins.discord.people import User
from tests.support.standins.discord.rest import Rest
from tests.support.standins.discord.servers import Guild
from tests.support.standins.loopback import LoopbackServer


class DiscordStandIn(LoopbackServer):
    token = "stand-in.discord.token"

    def __init__(self, bot_id=None):
        self.guilds, self.channels, self.users, self.interactions = {}, {}, {}, {}
        self.commands = []  # As the bot registered them.
        self.content_intent = True  # The switch in the developer portal.
        self.lists_masked = True  # Over REST, where Discord may leave such channels out instead.
        self.exchanges = []
        self.bot = User(self, "Rosemary", id=bot_id, bot=True)
        self.gateway = Gateway(self)
        self.files = {}  # The content of each attachment, by its id.
        self._rest = Rest(self)

    def _make_application(self):
        app = self._rest.application()
        app.router.add_get("/gateway", self.gateway.serve)
        return app

    @property
    def api_url(self):
        return f"{self.url}/api/v10"

    @property
    def gateway_url(self):
        return f"ws://{self.address}/gateway"

    @property
    def env(self):
        return {
            "DISCORD_BOT_TOKEN": self.token,
            "DISCORD_API_URL": self.api_url,
            "DISCORD_GATEWAY_URL": self.gateway_url,
        }

    def guild(self, name="Acme", **details):
        """A server that the bot has joined by its invite link."""
        return Guild(self, name, **details)

    def user(self, name, **details):
        """Someone who is in no server yet."""
        return User(self, name, **details)

    def fail(self, request, status, times=1, code=0):
        """Refuse the next requests that begin like "POST /channels/123"."""
        self._rest.faults.extend([(request, status, code)] * times)

    def requests(self, beginning=""):
        return [e for e in list(self.exchanges) if e.request.startswith(beginning)]
