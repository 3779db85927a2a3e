"""Reaches a platform's adapter by name, so that only the SDK in use is imported."""

from collections.abc import Mapping
from importlib import import_module

from bot.platforms.findings import Finding


async def run(platform: str) -> None:
    await import_module(f"bot.platforms.{platform}.client").run()


def check(platform: str) -> list[Finding]:
    findings: list[Finding] = import_module(f"bot.platforms.{platform}.setup").check()
    return findings


def verify(platform: str, tokens: Mapping[str, str]) -> None:
    """Try tokens, by their settings' names. Raise `SetupError` or `Unreachable` unless all work."""
    import_module(f"bot.platforms.{platform}.setup").verify(tokens)


def build_slack_app_link() -> str:
    """Return the link to Slack's form for a new app, with the manifest filled in."""
    link: str = import_module("bot.platforms.slack.setup").create_link()
    return link
