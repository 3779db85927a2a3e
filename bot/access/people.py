"""People, their identities, and how they like to be addressed."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from bot.core import services, sql
from bot.errors import ErrorCode, Refused
from bot.events import LOCAL, Incoming, Speaker
from bot.models import Identity, KeptPause, ModelKey, Person, Token
from memory import Space
from memory.dates import zones
from memory.errors import InvalidInput
from memory.spaces import preferences

MAX_NAME_CHARS = 80
_LINKED = (
    "WHERE person_id = (SELECT person_id FROM bot_identity WHERE id = %s) ORDER BY created, id"
)


@dataclass(frozen=True)
class Preferences:
    """The only things from a person's own space that apply in channels too."""

    name: str
    language: str
    timezone: tzinfo


def make_folder_id(platform: str, *ids: str) -> str:
    """Return a folder's name. Platforms' own ids stay readable, and anything else is hashed."""
    if platform != LOCAL and all(re.fullmatch("[0-9A-Z]{1,30}", id) for id in ids):
        return "-".join([platform, *ids]).lower()
    digest = hashlib.sha256("\n".join(ids).encode(errors="surrogatepass")).hexdigest()
    return f"{platform}-x_{digest[:24]}" if platform != LOCAL else f"{LOCAL}-{digest[:24]}"


def make_speaker_id(speaker: Speaker) -> str:
    return make_folder_id(speaker.platform, *filter(None, [speaker.realm, speaker.id]))


def find(speaker: Speaker) -> Identity | None:
    if (identity := sql.load_first(Identity, "WHERE id = %s", make_speaker_id(speaker))) is None:
        return None
    if (person := sql.load_first(Person, "WHERE id = %s", identity.person_id)) is None:
        return find(speaker)  # The account was linked or erased between the two statements.
    identity.person = person
    return identity


def identify(speaker: Speaker) -> Identity:
    """Return the speaker's identity, made if they are new, with the name that they now go by."""
    identity = find(speaker) or _create_or_find(speaker)
    name, zone = speaker.name[:MAX_NAME_CHARS], speaker.timezone or identity.timezone
    if (identity.name, identity.timezone) != (name, zone):
        identity.name, identity.timezone = name, zone
        identity.save(update_fields=["name", "timezone"])
    return identity


def make_local_speaker(name: str) -> Speaker:
    name = name.strip()
    if not (0 < len(name) <= MAX_NAME_CHARS and name.isprintable()):
        raise InvalidInput(f"A name is one line of up to {MAX_NAME_CHARS} characters.")
    return Speaker(LOCAL, name, name)


def identify_local(name: str, operator: bool = False) -> Identity:
    """Return the person of this name on the site, the API and the terminal. Case matters."""
    identity = identify(make_local_speaker(name))
    if operator and not identity.operator:
        identity.operator = True
        identity.save(update_fields=["operator"])
    return identity


def is_known_locally(name: str) -> bool:
    """Tell whether the name has an account, or a folder that outlived the database."""
    speaker = Speaker(LOCAL, name.strip(), name.strip())
    folder = Space.person(make_speaker_id(speaker)).path
    return bool(find(speaker) or services.get_catalog().files.backend.list_versions(folder))


def list_local_names() -> list[str]:
    return list(Identity.objects.filter(platform=LOCAL).values_list("name", flat=True))


def has_first_name(platform: str, name: str) -> bool:
    """Tell whether anyone known on the platform goes by it."""
    named = Q(name__iexact=name) | Q(name__istartswith=f"{name} ")
    return bool(name) and Identity.objects.filter(named, platform=platform).exists()


def list_linked(identity: Identity) -> list[Identity]:
    """Return all of the person's identities as they are now, this one first."""
    found = sql.load(Identity, _LINKED, identity.id)
    return sorted(found, key=lambda other: other.id != identity.id) or [identity]


def list_speaker_ids(identity: Identity) -> list[str]:
    """Return the ids under which this person's words are stored."""
    return [id for id, _ in _fetch_linked(identity)]


def list_own_spaces(identity: Identity) -> list[Space]:
    return list(map(Space.person, list_speaker_ids(identity)))


def get_preferences(identity: Identity) -> Preferences:
    chosen = {"name": identity.name, "language": "", "timezone": ""}
    linked = _fetch_linked(identity)[::-1]
    for _, zone_name in linked:
        chosen["timezone"] = zone_name or chosen["timezone"]
    for id, _ in linked:
        with suppress(InvalidInput):  # A mangled file must not stop the conversation.
            for key, value in preferences.read(services.get_catalog(), Space.person(id)).items():
                if key in chosen and value and isinstance(value, str):
                    chosen[key] = value[: preferences.MAX_VALUE_CHARS]
    zone = zones.load(chosen["timezone"]) if chosen["timezone"] else None
    return Preferences(chosen["name"], chosen["language"], zone or UTC)


def set_paused(identity: Identity, paused: bool) -> None:
    changing = Person.objects.filter(identities=identity.id, paused=not paused)
    changing.update(paused=paused, **{"paused_at" if paused else "resumed_at": timezone.now()})
    identity.person.paused = paused


def is_paused(speaker_id: str) -> bool:
    """Return whether the speaker has paused memory, with or without an account."""
    if Person.objects.filter(identities=speaker_id, paused=True).exists():
        return True
    return KeptPause.objects.filter(id=speaker_id).exists()


def list_paused_ids() -> set[str]:
    with_account = Identity.objects.filter(person__paused=True).values_list("id", flat=True)
    return {*with_account, *KeptPause.objects.values_list("id", flat=True)}


def drop_paused_quotes(message: Incoming) -> Incoming:
    """Return the message without what it forwards from people who have paused."""

    def is_by_paused(account: str) -> bool:
        author = replace(message.speaker, id=account)
        return account not in {"", message.speaker.id} and is_paused(make_speaker_id(author))

    return replace(
        message,
        quotes=tuple(each for each in message.quotes if not is_by_paused(each.account)),
        attachments=tuple(each for each in message.attachments if not is_by_paused(each.account)),
    )


def keep_pauses(speaker_ids: Iterable[str]) -> None:
    """Pause the speakers, and make no account for those who have none."""
    for id in speaker_ids:
        if identity := Identity.objects.filter(id=id).first():
            set_paused(identity, True)
        else:
            KeptPause.objects.get_or_create(id=id)


def order_for_linking(one: Person, other: Person) -> list[Person]:
    """Return the person whose password is kept, and then the other."""
    return sorted([one, other], key=lambda person: (not person.has_password, person.pk))


def link(one: Person, other: Person) -> None:
    """Make two people one. No file moves, so it can be undone."""
    if one == other:
        raise Refused(ErrorCode.INVALID, "These accounts are already linked.")
    kept, dropped = order_for_linking(one, other)
    with transaction.atomic():
        dropped.identities.update(person=kept)
        kept.paused |= dropped.paused
        kept.save(update_fields=["paused"])
        dropped.delete()


def describe_unlinking(person: Person) -> str:
    """Name what unlinking one of their accounts would remove, or return ""."""
    owned = {
        f"the password of “{person.username}”": person.has_password,
        "your model key": ModelKey.objects.filter(identity__person=person).exists(),
        "the API tokens made on the site while linked": Token.objects.filter(
            identity__person=person, shared=True
        ).exists(),
    }
    return " and ".join(name for name, exists in owned.items() if exists)


def unlink(identity: Identity) -> None:
    """Unlink one identity. Whatever its holder could have set up to reach the others goes."""
    before = identity.person
    if len(list_linked(identity)) == 1:
        raise Refused(ErrorCode.INVALID, "This account is not linked to any other.")
    with transaction.atomic():
        Token.objects.filter(identity__person=before, shared=True).delete()
        ModelKey.objects.filter(identity__person=before).delete()
        identity.person = _create_person(paused=before.paused, noticed=before.noticed)
        identity.save(update_fields=["person"])
        before.codes.all().delete()
        remove_password(before)


def remove_password(person: Person) -> None:
    person.username = None
    person.set_unusable_password()
    person.save(update_fields=["username", "password"])


def create(speaker: Speaker) -> Identity:
    """Make a new person. Raise `IntegrityError` if the account is someone's already."""
    id = make_speaker_id(speaker)
    with transaction.atomic():
        pauses, _ = KeptPause.objects.filter(id=id).delete()
        identity = Identity.objects.create(
            id=id,
            person=_create_person(),
            platform=speaker.platform,
            realm=speaker.realm,
            account=speaker.id,
            name=speaker.name[:MAX_NAME_CHARS],
        )
        if pauses:
            set_paused(identity, True)
    return identity


def _fetch_linked(identity: Identity) -> list[list[str]]:
    """Return the id and the time zone of each identity that `list_linked` gives."""
    found = sql.fetch(f"SELECT id, timezone FROM bot_identity {_LINKED}", identity.id)
    return sorted(found, key=lambda row: row[0] != identity.id) or [
        [identity.id, identity.timezone]
    ]


def _create_person(**fields: bool) -> Person:
    person = Person(**fields)
    person.set_unusable_password()
    person.save()
    return person


def _create_or_find(speaker: Speaker) -> Identity:
    with suppress(IntegrityError):  # Another process may be as quick.
        create(speaker)
    return Identity.objects.select_related("person").get(id=make_speaker_id(speaker))
