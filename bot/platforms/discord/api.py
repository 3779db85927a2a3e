"""Where Discord is, and how to sign in to its REST API without opening a socket."""

import asyncio

import aiohttp
import discord
from discord.gateway import DiscordWebSocket
from discord.http import HTTPClient, Route
from yarl import URL

from bot.core import options
from bot.core.options import SetupError

PORTAL = "https://discord.com/developers/applications"
BAD_TOKEN = (
    f"Discord refused DISCORD_BOT_TOKEN: reset the token under Bot at {PORTAL} and set the new one."
)
# All that a request raises when Discord refuses it or can't be reached.
FAILURES = (discord.DiscordException, aiohttp.ClientError, OSError)

_API_URL, _GATEWAY_URL = Route.BASE, str(DiscordWebSocket.DEFAULT_GATEWAY)

# The bot has no voice, so the libraries for it are not missing.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


def configure(token: str = "") -> str:
    """Point the SDK at the operator's addresses, for the whole process, and return the token."""
    Route.BASE = _get_address("DISCORD_API_URL", _API_URL, "https", "http").rstrip("/")
    gateway = _get_address("DISCORD_GATEWAY_URL", _GATEWAY_URL, "wss", "ws")
    DiscordWebSocket.DEFAULT_GATEWAY = URL(gateway)
    token = (token or options.get().discord_bot_token).removeprefix("Bot ")
    if not token:
        raise SetupError(f"DISCORD_BOT_TOKEN is not set: copy the token under Bot at {PORTAL}.")
    if not (token.isascii() and token.isprintable()):
        raise SetupError(BAD_TOKEN)
    return token


async def sign_in(token: str = "") -> tuple[HTTPClient, str]:
    """Return a REST client, which the caller closes, and the bot's user id."""
    token = configure(token)
    http = HTTPClient(asyncio.get_running_loop())
    try:
        return http, str((await http.static_login(token))["id"])
    except BaseException:
        await http.close()
        raise


def are_ids(*ids: str) -> bool:
    """Tell whether Discord could have issued them. Imports and hand edits name others too."""
    return all(id.isascii() and id.isdigit() for id in ids)


def _get_address(name: str, default: str, *schemes: str) -> str:
    address = options.get_text(name) or default
    if not address.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise SetupError(f"{name} is not an address like {default}: correct it or unset it.")
    return address
