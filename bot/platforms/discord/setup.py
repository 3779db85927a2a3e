"""What the operator must arrange on Discord, and whether they have."""

import asyncio
from collections.abc import Mapping
from typing import Any

import discord

from bot.access.directory import Unreachable
from bot.core import markup, options
from bot.core.options import SetupError
from bot.platforms.discord import api, intent
from bot.platforms.discord.lookups import list_guilds
from bot.platforms.findings import Finding

TIMEOUT_SECONDS = 15
NEEDED = {
    "View Channels": discord.Permissions.view_channel.flag,
    "Send Messages": discord.Permissions.send_messages.flag,
    "Send Messages in Threads": discord.Permissions.send_messages_in_threads.flag,
    "Read Message History": discord.Permissions.read_message_history.flag,
}
INVITED_WITH = discord.Permissions(
    sum(NEEDED.values()), embed_links=True, attach_files=True, create_public_threads=True
)
INTENT_REFUSED = (
    "Discord refuses the Message Content intent: switch it on under Bot at"
    f" {api.PORTAL}, or unset DISCORD_MESSAGE_CONTENT."
)
WITHOUT_INTENT = (
    "Without the Message Content intent it sees only what mentions it, so it can't listen or read"
    " the conversation around a question"
)


def make_invite_link(application: str) -> str:
    return discord.utils.oauth_url(application, permissions=INVITED_WITH)


def describe_servers(name: str, servers: int, application: str) -> str:
    if not servers:
        return f"{name} is in no server yet. Invite it: {make_invite_link(application)}"
    return f"{name} is in {markup.format_count(servers, 'server')}"


def verify(tokens: Mapping[str, str]) -> None:
    async def sign_in() -> None:
        http, _ = await api.sign_in(tokens["DISCORD_BOT_TOKEN"])
        await http.close()

    try:
        asyncio.run(asyncio.wait_for(sign_in(), TIMEOUT_SECONDS))
    except discord.LoginFailure:
        raise SetupError(api.BAD_TOKEN) from None
    except api.FAILURES as error:
        raise Unreachable(f"Discord did not answer ({type(error).__name__})") from None


def check() -> list[Finding]:
    try:
        return asyncio.run(asyncio.wait_for(_check(), TIMEOUT_SECONDS))
    except SetupError as error:
        problem = str(error)
    except discord.LoginFailure:
        problem = api.BAD_TOKEN
    except api.FAILURES as error:
        problem = (
            f"Discord could not be reached ({type(error).__name__}):"
            " check the network, and DISCORD_API_URL if it is set."
        )
    return [Finding(False, problem)]


async def _check() -> list[Finding]:
    http, _ = await api.sign_in()
    try:
        application: Mapping[str, Any] = await http.application_info()
        guilds = await list_guilds(http)
    finally:
        await http.close()

    findings = [
        Finding(
            bool(guilds), describe_servers(application["name"], len(guilds), application["id"])
        ),
        _check_intent(intent.read_flags(application)),
        *filter(None, map(_check_permissions, guilds)),
    ]
    if application.get("interactions_endpoint_url"):
        advice = f"clear the Interactions Endpoint URL under General Information at {api.PORTAL}"
        findings.append(Finding(False, f"/memory is sent elsewhere: {advice}."))
    if guilds:
        findings.append(Finding(True, f"Invite link: {make_invite_link(application['id'])}"))
    return findings


def _check_intent(flags: discord.ApplicationFlags) -> Finding:
    setting = options.get().discord_message_content
    if setting is False:
        return Finding(True, f"DISCORD_MESSAGE_CONTENT is off. {WITHOUT_INTENT}.")
    if not intent.is_granted(flags):
        if setting:
            return Finding(False, INTENT_REFUSED)
        return Finding(
            True, f"{WITHOUT_INTENT}: switch it on under Bot at {api.PORTAL}, and restart."
        )
    return Finding(True, "The Message Content intent is on. The bot looks for it as it starts.")


def _check_permissions(guild: Mapping[str, Any]) -> Finding | None:
    granted = discord.Permissions(int(guild.get("permissions", INVITED_WITH.value)))
    missing = [name for name, flag in NEEDED.items() if not granted.value & flag]
    if granted.administrator or not missing:
        return None
    lacks = f"In {guild['name']} the bot lacks {', '.join(missing)}"
    return Finding(False, f"{lacks}: grant that to its role, or open the invite link again.")
