"""A person's files, to take away."""

from typing import IO

from django.utils import timezone

from bot.access import audience, people
from bot.core import services
from bot.events import LOCAL
from bot.models import Identity
from memory.importers import export


def write(identity: Identity, output: IO[bytes], platform: str = LOCAL) -> int:
    """Write the ZIP, for delivery on that platform. Returns how many files it holds."""
    readable = audience.get_private_reach(identity, platform).spaces
    return export.write(services.get_catalog(), people.list_own_spaces(identity), readable, output)


def make_file_name() -> str:
    return f"rosemary-{timezone.now():%Y-%m-%d}.zip"
