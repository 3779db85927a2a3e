"""A person's own account: tokens, linked identities and the optional password."""

from django.contrib.auth import password_validation
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from bot.access import budgets, people, tokens
from bot.errors import ErrorCode, Refused
from bot.models import Identity, Person, Token
from memory.errors import NotFound

MAX_LABEL_CHARS = 100
MAX_TOKENS = 50


def list_tokens(identity: Identity) -> QuerySet[Token]:
    return Token.objects.filter(identity__person=identity.person_id).order_by("-created")


def create_token(identity: Identity, label: str) -> str:
    if not (0 < len(label) <= MAX_LABEL_CHARS and label.isprintable()):
        raise Refused(ErrorCode.INVALID, f"Name the token, in up to {MAX_LABEL_CHARS} characters.")
    if list_tokens(identity).count() >= MAX_TOKENS:
        raise Refused(ErrorCode.INVALID, f"You have {MAX_TOKENS} tokens: revoke one first.")
    return tokens.issue_token(identity, label, shared=len(people.list_linked(identity)) > 1)


def revoke_token(identity: Identity, id: int) -> None:
    if not list_tokens(identity).filter(pk=id).delete()[0]:
        raise NotFound("There is no such token.")


def count_tokens_used_today(identity: Identity) -> int:
    """Count their use of the operator's model. An own key is not metered."""
    return budgets.count_used_today(Q(identity__in=people.list_speaker_ids(identity)))


def unlink(identity: Identity, other: str) -> None:
    found = [each for each in people.list_linked(identity) if each.id == other]
    if not found:
        raise NotFound("That account is not linked to yours.")
    people.unlink(found[0])


def set_password(person: Person, username: str, password: str) -> None:
    username = normalise_username(username)
    if not (0 < len(username) <= people.MAX_NAME_CHARS and username.isprintable()):
        raise Refused(
            ErrorCode.INVALID, f"A user name has 1 to {people.MAX_NAME_CHARS} characters."
        )
    try:
        password_validation.validate_password(password)
        person.username = username
        person.set_password(password)
        with transaction.atomic():
            person.save(update_fields=["username", "password"])
    except ValidationError as error:
        raise Refused(ErrorCode.INVALID, " ".join(error.messages)) from None
    except IntegrityError:
        raise Refused(ErrorCode.INVALID, "That user name is taken: choose another.") from None


def normalise_username(typed: str) -> str:
    return Person.normalize_username(typed).strip().casefold()
