"""Erasing a whole person, channel or team."""

from collections import Counter

from django.db import connection, transaction

from bot.access import budgets, channels, people, platforms
from bot.access.directory import TokenRefused, Unreachable
from bot.actions import conversations, documents, instructions, live_uses, titles
from bot.actions.forgetting import remove
from bot.actions.imports import uploads
from bot.core import queue, services
from bot.core.queue import Outcome, Slice
from bot.errors import ErrorCode, Refused
from bot.events import Place
from bot.models import Channel, Conversation, Identity, ImportOverlap, JobKind, Person, Receipt
from memory import Space
from memory.documents import copies
from memory.kinds import ItemKind
from memory.spaces import listings
from memory.upkeep import erasure, forgetting


def erase_person(actor: Identity, person: Person) -> Counter[str]:
    """Erase their spaces, what they said in channels, and their account. Return counts by kind."""
    if actor.person_id != person.pk and not actor.person.operator:
        raise Refused(ErrorCode.FORBIDDEN, "Only an operator can erase someone else.")
    identities = list(person.identities.all())
    spaces = [identity.space for identity in identities]
    queue.request(spaces, [JobKind.ERASE])
    for identity in identities:
        uploads.discard_staged(identity)
    with transaction.atomic():
        person.delete()
        if person.paused:
            people.keep_pauses(identity.id for identity in identities)
    return queue.run_now(JobKind.ERASE, erase_space, spaces)


def describe_last_operator(person: Person) -> str:
    """Return a warning if erasing the person leaves no operator, or else ""."""
    if (
        not person.operator
        or Identity.objects.filter(operator=True).exclude(person=person).exists()
    ):
        return ""
    return (
        "This account is the only operator. Without it, nobody can open Setup or Status until "
        "Rosemary is restarted, which prints a link for a new one."
    )


def erase_channel(place: Place) -> None:
    """Erase a deleted channel, or what was posted in a deleted thread that shares its space."""
    space = channels.get_space(place)
    if place.thread:
        _forget_thread(space, place)
    elif Channel.objects.filter(path=space.path).exists():
        queue.run_now(JobKind.ERASE, erase_space, [space])


def list_channels(platform: str, team: str) -> list[str]:
    """Return those with a space, less any that only an import knows: it may be the last copy."""
    found = Channel.objects.filter(platform=platform, team=team)
    return [each.channel for each in found.exclude(importedchannel__superseded=False)]


def schedule_team_erasure(platform: str, team: str) -> None:
    """Queue the erasure of a team's channels, which happens unless the bot comes back."""
    left = Channel.objects.filter(platform=platform, team=team)
    queue.request([channel.space for channel in left], [JobKind.DEPART])


def _forget_thread(space: Space, place: Place) -> None:
    if not Channel.objects.filter(path=space.path).exists():
        return
    catalog, within = services.get_catalog(), f"/{place.thread}/"
    remove(live_uses.list_by_link(space, within))
    # Stated facts and attachments have no session: only their links say where they were posted.
    facts = [
        fact for fact in listings.list_by_kind(catalog, space, ItemKind.FACT) if within in fact.link
    ]
    sessions = conversations.list_thread_sessions(space, place)
    if sessions or facts:
        queue.request_after_forgetting([space])
    for session in sessions:
        forgetting.forget_session(catalog, space, session)
    forgetting.forget(catalog, facts, origins=False)
    for document in documents.list_documents([space]):
        if any(within in each.link for each in copies.list_postings(catalog, document)):
            documents.withdraw_postings(document, lambda link: within in link)


def erase_space(work: Slice) -> Outcome:
    """Erase a space, as a job, so that a crash leaves none half erased."""
    space = work.space
    catalog = services.get_catalog()
    if space.is_personal:
        for channel in (each for each in catalog.list_spaces() if not each.is_personal):
            copies.withdraw_speaker(catalog, channel, space.owner)
        remove(live_uses.list_by_speakers([space.owner]))
    remove(live_uses.list_by_link(space))
    gone = erasure.erase(catalog, space)
    titles.clear_by_openings(item for item in gone if item.space != space)
    drop_rows(space)
    instructions.drop_for_empty_team(space)
    empty_database_log()
    # A count of other people's replies would tell of their private conversations.
    own = (i for i in gone if i.space == space or (space.is_personal and i.speaker == space.owner))
    return Outcome(done=Counter(item.kind for item in own))


def drop_rows(space: Space) -> None:
    with transaction.atomic():
        Channel.objects.filter(path=space.path).delete()
        ImportOverlap.objects.filter(space=space.path).delete()
        Conversation.objects.filter(space=space.path).delete()
        Receipt.objects.filter(space=space.path).update(space="", item="", answer="", file="")
        if space.is_personal:
            budgets.anonymise(space.owner)


def empty_database_log() -> None:
    """Empty SQLite's log, which keeps deleted rows and so the names in them."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def erase_if_departed(work: Slice) -> Outcome:
    """Erase a channel of a team that the bot was removed from, unless it has been let back in."""
    channel = Channel.objects.filter(path=work.space.path).first()
    directory = platforms.get_directory(channel.platform) if channel else None
    try:
        if channel and directory and channel.team in directory.list_teams():
            return Outcome()
    except TokenRefused:
        pass  # As it is once a Slack app has been uninstalled.
    except Unreachable:
        return Outcome(failure="The platform didn't say whether the bot is back in the team.")
    return erase_space(work)
