"""API tokens and one-time codes. Only their hashes are kept."""

import hashlib
import ipaddress
import secrets
from datetime import timedelta
from urllib.parse import urlsplit

from django.db.models import QuerySet
from django.utils import timezone

from bot.core import options
from bot.core.states import ProcessState
from bot.models import Code, CodePurpose, Identity, Person, ProcessStatus, Token

LIFETIMES = {
    CodePurpose.SIGN_IN: timedelta(minutes=30),
    CodePurpose.LINK: timedelta(minutes=10),
    CodePurpose.INVITE: timedelta(days=7),
}
UNMISTAKABLE = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


def issue_token(identity: Identity, label: str = "", shared: bool = False) -> str:
    token = f"rsm_{secrets.token_urlsafe(32)}"
    Token.objects.create(digest=_hash(token), identity=identity, label=label, shared=shared)
    return token


def find_token_holder(token: str) -> Identity | None:
    found = Identity.objects.select_related("person").filter(tokens__digest=_hash(token))
    return found.first()


def issue_sign_in_link(person: Person) -> str:
    return f"{get_site_url()}/sign-in/{_issue(person, CodePurpose.SIGN_IN, secrets.token_hex(24))}"


def issue_invitation_link(inviter: Person, invitee: str) -> str:
    code = _issue(inviter, CodePurpose.INVITE, secrets.token_hex(24), invitee)
    return f"{get_site_url()}/sign-in/{code}"


def issue_link_code(person: Person) -> str:
    groups = ("".join(secrets.choice(UNMISTAKABLE) for _ in range(4)) for _ in range(3))
    return _issue(person, CodePurpose.LINK, "-".join(groups))


def find_code(purpose: CodePurpose, code: str) -> Code | None:
    """Return a code that still works, without using it up."""
    return _find_codes(purpose, code).select_related("person").first()


def redeem(purpose: CodePurpose, code: str) -> Person | None:
    """Use up a code, and return the person who was given it."""
    found = find_code(purpose, code)
    return found.person if found and _find_codes(purpose, code).delete()[0] else None


def get_site_url() -> str:
    if public := options.get().url:
        return public.rstrip("/")
    running = ProcessStatus.objects.filter(name="site", state=ProcessState.READY).first()
    return running.detail if running else "http://127.0.0.1:8888"


def is_site_local() -> bool:
    host = urlsplit(get_site_url()).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _find_codes(purpose: CodePurpose, code: str) -> QuerySet[Code]:
    digest = _hash(code.strip().upper())
    return Code.objects.filter(digest=digest, purpose=purpose, expires__gt=timezone.now())


def _issue(person: Person, purpose: CodePurpose, code: str, invitee: str = "") -> str:
    expires = timezone.now() + LIFETIMES[purpose]
    person.codes.create(
        digest=_hash(code.upper()), purpose=purpose, expires=expires, invitee=invitee
    )
    return code


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
