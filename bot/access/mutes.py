"""Whose reminders a person has refused."""

from django.db.models import QuerySet

from bot.access import people
from bot.models import Identity, Mute

EVERYONE = ""


def mute(identity: Identity, sender: str = EVERYONE) -> None:
    for each in people.list_linked(identity):  # So that it outlasts unlinking.
        Mute.objects.get_or_create(receiver=each, sender=sender)


def unmute_all(identity: Identity) -> None:
    _query(identity.id).delete()


def list_muted(identity: Identity) -> set[str]:
    return set(_query(identity.id).values_list("sender", flat=True))


def is_muted(receiver_id: str, sender: Identity) -> bool:
    senders = [EVERYONE, *people.list_speaker_ids(sender)]
    return _query(receiver_id).filter(sender__in=senders).exists()


def _query(receiver_id: str) -> QuerySet[Mute]:
    return Mute.objects.filter(receiver__person__identities=receiver_id)
