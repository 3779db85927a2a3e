"""Sign-in links for new people. Using one makes the person, so it opens nobody's memory."""

from contextlib import suppress

from django.db import IntegrityError

from bot.access import people, rights, tokens
from bot.core import options
from bot.errors import ErrorCode, Refused
from bot.events import LOCAL, Speaker
from bot.models import Code, CodePurpose, Identity, Person


def issue(operator: Identity, name: str) -> str:
    """Return a link for a new person. An earlier link for that name stops working."""
    rights.require_operator(operator)
    speaker = people.make_local_speaker(name)
    if _is_taken(speaker):
        raise Refused(
            ErrorCode.CONFLICT,
            f"“{speaker.name}” is or was someone's name here, and an invitation is only for "
            "someone new. Choose another name.",
        )
    Code.objects.filter(purpose=CodePurpose.INVITE, invitee=speaker.name).delete()
    return tokens.issue_invitation_link(operator.person, speaker.name)


def accept(code: str) -> Person | None:
    """Use up an invitation, and return the new person. None if it is spent or unknown."""
    found = tokens.find_code(CodePurpose.INVITE, code)
    if not (found and tokens.redeem(CodePurpose.INVITE, code)):
        return None
    speaker = people.make_local_speaker(found.invitee)
    if not _is_taken(speaker):
        with suppress(IntegrityError):
            return people.create(speaker).person
    raise Refused(ErrorCode.CONFLICT, "Someone now has that name. Ask for a new invitation.")


def _is_taken(speaker: Speaker) -> bool:
    """Tell whether the name leads to anyone's rights or files, which can outlast their account."""
    return (
        speaker.id.casefold() == options.OPERATOR
        or people.is_known_locally(speaker.id)
        or Identity.objects.filter(platform=LOCAL, account__iexact=speaker.id).exists()
    )
