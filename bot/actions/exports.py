"""All that is held about a person, to see or to take away."""

from collections import Counter
from collections.abc import Iterator
from typing import IO

from django.utils import timezone

from bot.access import audience, people
from bot.access.audience import Reach
from bot.core import services
from bot.events import LOCAL
from bot.models import Identity
from memory import Item, Space
from memory.importers import export
from memory.spaces import contributions


def write(identity: Identity, output: IO[bytes], platform: str = LOCAL) -> int:
    """Write the ZIP, for delivery on that platform. Returns how many files it holds."""
    reach = audience.get_private_reach(identity, platform)
    parts = _read_channel_parts(identity, reach)
    return export.write(services.get_catalog(), reach.home, reach.spaces, output, parts)


def count_channel_messages(identity: Identity, reach: Reach) -> Counter[Space]:
    speakers = people.list_speaker_ids(identity)
    return contributions.count_messages(services.get_catalog(), reach.spaces, speakers)


def list_channel_facts(identity: Identity, reach: Reach) -> list[Item]:
    """Return what was learned about them in the channels in reach, oldest first."""
    linked = people.list_linked(identity)
    speakers = [each.id for each in linked]
    names = {each.name for each in linked if each.name and each.platform != LOCAL}
    return contributions.list_facts(services.get_catalog(), reach.spaces, speakers, names)


def _read_channel_parts(identity: Identity, reach: Reach) -> Iterator[export.ChannelPart]:
    """Yield one channel at a time, so that only one is held in memory."""
    catalog, speakers = services.get_catalog(), people.list_speaker_ids(identity)
    facts = list_channel_facts(identity, reach)
    for space in sorted({*count_channel_messages(identity, reach), *(f.space for f in facts)}):
        said = contributions.list_messages(catalog, reach.spaces, speakers, space)
        learned = [fact for fact in facts if fact.space == space]
        yield export.ChannelPart(space, reach.names[space], said, learned)


def make_file_name() -> str:
    return f"rosemary-{timezone.now():%Y-%m-%d}.zip"
