"""Which replies used a message that was read live, so that they can go with it.

Such a message is in no file. A stub with its id stands for it, and finds what cites it.
"""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from bot.access import people
from bot.events import Attachment, Incoming, Sender
from bot.models import LiveUse
from memory import Item, Space
from memory.formats import quotes
from memory.formats.items import LIVE, Citation, make_stub
from memory.formats.secrets import redact
from memory.index.rows import hash_text
from memory.index.terms import extract_terms

FILE = "file"  # The detail with the platform's id of the file that a live item is part of.


def make_id(message: Incoming, part: str = "") -> str:
    """Return the id of a message that is not stored, or of a part of one of its files."""
    return f"{LIVE}{hash_text(f'{message.place.platform} {message.id} {part}'):016x}"


def note(items: Iterable[Item], origins: Mapping[str, Incoming]) -> None:
    """Note the live ones among the items. `origins` has their messages, by the items' ids."""
    rows = [
        LiveUse(
            platform=message.place.platform,
            message=message.id,
            file=item.details.get(FILE, ""),
            space=item.space.path,
            item=item.id,
            speaker=people.make_speaker_id(message.speaker),
            link=message.link,
            digest=_compute_digest(message),
        )
        for item in set(items)
        if (message := origins.get(item.id))
    ]
    LiveUse.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["item"], update_fields=["digest", "at"]
    )


def list_by_message(platform: str, message: str) -> list[Item]:
    return _make_stubs(LiveUse.objects.filter(platform=platform, message=message))


def list_by_file(platform: str, file: str) -> list[Item]:
    return _make_stubs(LiveUse.objects.filter(platform=platform, file=file).exclude(file=""))


def list_by_speakers(speakers: Collection[str]) -> list[Item]:
    return _make_stubs(LiveUse.objects.filter(speaker__in=speakers))


def list_by_link(space: Space, part: str = "") -> list[Item]:
    return _make_stubs(LiveUse.objects.filter(space=space.path, link__contains=part))


def list_twins(items: Collection[Item]) -> list[Item]:
    """Return the stubs of messages that were read live before they were stored."""
    stored = {(item.space.path, item.source_id) for item in items if item.source_id}
    uses = LiveUse.objects.filter(space__in={space for space, _ in stored})
    return _make_stubs(use for use in uses if (use.space, use.message) in stored)


def list_outdated(platform: str, message: str, now: Incoming) -> list[Item]:
    """Return the stubs of what an edit has changed or removed."""
    words = LiveUse.objects.filter(platform=platform, message=message, file="")
    reworded = _make_stubs(words.exclude(digest=_compute_digest(now)))
    return [*reworded, *list_removed(platform, message, now.attachments)]


def list_removed(platform: str, message: str, left: Iterable[Attachment]) -> list[Item]:
    """Return the stubs of the files that a message no longer has."""
    uses = LiveUse.objects.filter(platform=platform, message=message)
    return _make_stubs(uses.exclude(file__in=["", *(each.id for each in left)]))


def list_recent(platform: str, since: datetime, most: int) -> list[tuple[datetime, str]]:
    """Return when each message was used and its id, the latest first."""
    uses = LiveUse.objects.filter(platform=platform, at__gt=since)
    return list(uses.order_by("-at").values_list("at", "message")[:most])


def find_link(platform: str, message: str) -> str:
    use = LiveUse.objects.filter(platform=platform, message=message).exclude(link="").first()
    return use.link if use else ""


def list_links(cited: Iterable[Citation]) -> list[str]:
    uses = LiveUse.objects.filter(item__in=[each.id for each in cited])
    return sorted(set(uses.values_list("link", flat=True)))


def drop(stubs: Collection[Item]) -> None:
    LiveUse.objects.filter(item__in=[stub.id for stub in stubs]).delete()


def _make_stubs(uses: Iterable[LiveUse]) -> list[Item]:
    return [make_stub(Citation(Space(use.space), use.item)) for use in uses]


def _compute_digest(message: Incoming) -> str:
    """Hash the words. What a person's message embeds doesn't count: previews come as edits."""
    whole = message.sender == Sender.BOT
    text = quotes.compose(message.text, message.quotes)[0] if whole else message.text
    return f"{hash_text(b' '.join(extract_terms(redact(text))).decode(errors='replace')):016x}"
