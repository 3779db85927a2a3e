"""The signed-in person, and what every page does for them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property, wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from bot.access import audience, limits, people, rights
from bot.access.audience import Reach
from bot.errors import ErrorCode, Refused
from bot.models import Identity, Person
from memory import Space

View = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Visitor:
    identity: Identity

    @cached_property
    def reach(self) -> Reach:
        return audience.get_private_reach(self.identity)

    @cached_property
    def preferences(self) -> people.Preferences:
        return people.get_preferences(self.identity)

    @cached_property
    def channels(self) -> list[tuple[Space, str]]:
        named = self.reach.names.items()
        return sorted((each for each in named if not each[0].personal), key=lambda each: each[1])

    def spaces(self, where: str) -> list[Space]:
        """Those in reach that a filter names: "private", or a space's path. "" is all."""
        if where == "private":
            return list(self.reach.home)
        return [space for space in self.reach.names if where in {"", space.path}]


class Visit(HttpRequest):
    me: Visitor


def page(*methods: str, operator: bool = False) -> Callable[[View], View]:
    """A view for signed-in people, who are `request.me`. Dates are in their time zone."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Visit, **arguments: Any) -> HttpResponseBase:
            if not isinstance(request.user, Person):
                return _ask_to_sign_in(request)
            request.me = me = Visitor(request.user.main)
            limits.charge(me.identity, "request")
            if operator:
                rights.require_operator(me.identity)
            with timezone.override(me.preferences.timezone):
                return view(request, **arguments)

        return require_http_methods(list(methods or ["GET", "HEAD"]))(guarded)

    return decorate


def go(request: HttpRequest, address: str, toast: str = "") -> HttpResponse:
    if toast:
        messages.success(request, toast)
    return HttpResponseClientRedirect(address) if is_partial(request) else redirect(address)


def stay(request: HttpRequest, toast: str) -> HttpResponse:
    """Show the page that they are on again."""
    messages.success(request, toast)
    return HttpResponseClientRefresh() if is_partial(request) else redirect("overview")


def is_partial(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def typed(request: HttpRequest, name: str) -> str:
    return (request.POST if request.method == "POST" else request.GET).get(name, "").strip()


def number(request: HttpRequest, name: str) -> int | None:
    given = typed(request, name)
    return int(given) if given.isascii() and given.isdigit() and len(given) < 15 else None


def days(request: HttpRequest) -> dict[str, Any]:
    """The `since` and `until` of a filter whose dates both count as inside it."""
    found = {}
    for name, extra in (("since", timedelta()), ("until", timedelta(days=1))):
        with suppress(ValueError, OverflowError):
            day = date.fromisoformat(typed(request, name)) + extra
            found[name] = datetime.combine(day, time(), timezone.get_current_timezone())
    return found


def pager(offset: int, size: int, total: int) -> dict[str, int | None]:
    return {
        "first": offset + 1,
        "last": min(offset + size, total),
        "total": total,
        "final": max(total - 1, 0) // size * size,
        "before": max(offset - size, 0) if offset else None,
        "after": offset + size if offset + size < total else None,
    }


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    if request.method == "POST" and is_partial(request):
        # Leaving the page would lose what they typed.
        raise Refused(
            ErrorCode.UNAUTHORIZED, "You are signed out. Copy your text, then sign in again."
        )
    return go(request, "/sign-in/")
