"""The signed-in person, and what every page does for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC
from functools import cached_property, wraps
from operator import itemgetter
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from bot.access import audience, limits, people, rights
from bot.access.audience import Reach
from bot.access.limits import RequestKind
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

    @property
    def has_time_zone(self) -> bool:
        return self.preferences.timezone is not UTC

    @cached_property
    def channels(self) -> list[tuple[Space, str]]:
        named = [(space, name) for space, name in self.reach.names.items() if not space.is_personal]
        return sorted(named, key=itemgetter(1))

    def select_spaces(self, where: str) -> list[Space]:
        """Return the spaces in reach that `where` names: "private", a path, or "" for all."""
        if where == "private":
            return list(self.reach.home)
        return [space for space in self.reach.names if where in {"", space.path}]


class PageRequest(HttpRequest):
    """A request for a page. `require_sign_in` sets its visitor."""

    htmx: HtmxDetails
    visitor: Visitor


def require_sign_in(*methods: str, operator: bool = False) -> Callable[[View], View]:
    """Limit a view to these methods and to signed-in people, and charge their rate limit.

    The view gets `request.visitor`, and runs in that person's time zone.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def check_and_call(request: PageRequest, **arguments: Any) -> HttpResponseBase:
            if not isinstance(request.user, Person):
                return _ask_to_sign_in(request)
            visitor = Visitor(request.user.main)
            request.visitor = visitor
            limits.charge(visitor.identity, RequestKind.REQUEST)
            if operator:
                rights.require_operator(visitor.identity)
            with timezone.override(visitor.preferences.timezone):
                return view(request, **arguments)

        return require_http_methods(list(methods or ["GET", "HEAD"]))(check_and_call)

    return decorate


def redirect_to(
    request: PageRequest, address: str, toast: str = "", warnings: Sequence[str] = ()
) -> HttpResponse:
    """Send the browser to an address, with a message to show there."""
    _queue_toast(request, toast, warnings)
    if request.htmx:
        return HttpResponseClientRedirect(address)
    return redirect(address)


def reload_page(request: PageRequest, toast: str, warnings: Sequence[str] = ()) -> HttpResponse:
    """Show the current page again, with a message."""
    _queue_toast(request, toast, warnings)
    if request.htmx:
        return HttpResponseClientRefresh()
    return redirect("overview")


def build_pager(offset: int, size: int, total: int) -> dict[str, int | None]:
    """Return the numbers that `parts/pager.html` shows."""
    return {
        "first": offset + 1,
        "last": min(offset + size, total),
        "total": total,
        "final": max(total - 1, 0) // size * size,
        "before": max(offset - size, 0) if offset else None,
        "after": offset + size if offset + size < total else None,
    }


def _queue_toast(request: PageRequest, toast: str, warnings: Sequence[str]) -> None:
    if warnings:
        messages.warning(request, " ".join([toast, *warnings]).strip())
    elif toast:
        messages.success(request, toast)


def _ask_to_sign_in(request: PageRequest) -> HttpResponse:
    if request.method == "POST" and request.htmx:
        # Leaving the page would lose what they typed.
        raise Refused(
            ErrorCode.UNAUTHORIZED, "You are signed out. Copy your text, then sign in again."
        )
    return redirect_to(request, "/sign-in/")
