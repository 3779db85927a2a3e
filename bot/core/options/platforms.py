"""The settings of the chat platforms, and of who may use the bot there."""

from typing import Annotated, Any

from bot.core.options.choices import DMPolicy
from bot.core.options.fields import Flag, Ids, Number, Topic, choose_from, declare


def _declare_ids(description: str) -> Any:
    return declare(frozenset(), description, default_text="all")


class Discord(Topic, title="Discord"):
    """[Platforms](platforms.md#discord) says how to create the bot."""

    discord_bot_token: str = declare("", "Starts the bot", secret=True)
    discord_message_content: Flag | None = declare(
        None,
        "`on` insists on the Message Content intent, and `off` does without it",
        default_text="used if granted",
        checked_on_use=True,
    )
    discord_api_url: str = declare(
        "https://discord.com/api/v10", "For proxies and tests", secret=True
    )
    discord_gateway_url: str = declare(
        "wss://gateway.discord.gg/", "For proxies and tests", secret=True
    )


class Slack(Topic, title="Slack"):
    """[Platforms](platforms.md#slack) says how to create the app. It needs both tokens."""

    slack_bot_token: str = declare("", "The bot token", secret=True)
    slack_app_token: str = declare("", "The app-level token", secret=True)
    slack_command: str = declare(
        "/memory", "The slash command's name in the manifest. Set it before you create the app."
    )
    slack_api_url: str = declare(
        "https://slack.com/api/", "The Web API's address, for proxies and tests", secret=True
    )


class Access(Topic, title="Who may use the bot"):
    """Separate ids by commas. A refused message is not stored, and its sender is told. Someone who
    has lost access can still see, pause and remove their own memory.
    """

    discord_allowed_teams: Ids = _declare_ids("Server ids")
    discord_allowed_channels: Ids = _declare_ids(
        "Channel ids. A public thread counts as its channel, and a private one needs its own entry."
    )
    discord_allowed_roles: Ids = _declare_ids("Role or user ids")
    slack_allowed_teams: Ids = _declare_ids("Workspace ids")
    slack_allowed_channels: Ids = _declare_ids("Channel ids. A thread counts as its channel.")
    slack_allowed_roles: Ids = _declare_ids("User ids, as Slack has no roles")
    dms: Annotated[DMPolicy, choose_from(DMPolicy)] = declare(
        DMPolicy.MEMBERS,
        "Who may send a DM: `members` of an allowed team with an allowed role, `anyone`, or `off`",
    )
    rate_limit: Number = declare(
        20,
        "Messages a minute for each person, who also gets 3 times as many commands and 30 times "
        "as many web requests. `0` lifts the limits.",
    )

    def get_allowed(self, platform: str, what: str) -> frozenset[str]:
        """Return a platform's allowed "teams", "channels" or "roles". An empty set allows all."""
        return getattr(self, f"{platform}_allowed_{what}".lower(), frozenset())
