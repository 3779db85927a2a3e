"""Signing in and out."""

from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from bot.access import invitations, limits, platforms, tokens
from bot.actions import account
from bot.models import CodePurpose
from bot.operations import setup
from webadmin import forms

WRONG_PASSWORD = "That user name and password don't match."
SPENT_LINK = "That link has been used, or has expired. Ask for a new one."


@require_http_methods(["GET", "HEAD", "POST"])
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        if request.user.is_authenticated:
            return redirect("overview")
        return _render_sign_in(request)
    data = forms.read(request, forms.SignInForm)
    name = account.normalise_username(data["username"])
    limits.charge_sign_in(_get_address_key(request), f"name {name}")
    person = auth.authenticate(request, username=name, password=data["password"])
    if person is None:
        return _render_sign_in(request, WRONG_PASSWORD)
    auth.login(request, person)
    return redirect("overview")


@require_http_methods(["GET", "HEAD", "POST"])
def redeem(request: HttpRequest, code: str) -> HttpResponse:
    """Sign in by a link. Only a POST spends it, as chat clients fetch links to preview them."""
    if request.method != "POST":
        for purpose in (CodePurpose.SIGN_IN, CodePurpose.INVITE):
            if found := tokens.find_code(purpose, code):
                return render(request, "auth/redeem.html", {"invitee": found.invitee})
    elif person := invitations.accept(code):
        auth.login(request, person)
        messages.warning(request, "Welcome. Set a password now, so that you can sign in again.")
        return redirect(f"{reverse('account')}#password")
    elif person := tokens.redeem(CodePurpose.SIGN_IN, code):
        first = person.last_login is None
        auth.login(request, person)
        if first and person.operator and setup.is_unconfigured():
            return redirect("setup")
        return redirect("overview")
    limits.charge_sign_in(_get_address_key(request))
    return _render_sign_in(request, SPENT_LINK)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")


def _render_sign_in(request: HttpRequest, problem: str = "") -> HttpResponse:
    configured = platforms.list_configured() or ["discord"]
    context = {
        "problem": problem,
        "commands": sorted({platforms.get_command_name(name) for name in configured}),
        "username": forms.read(request, forms.SignInForm)["username"],
    }
    return render(request, "auth/sign_in.html", context, status=403 if problem else 200)


def _get_address_key(request: HttpRequest) -> str:
    return f"address {request.META.get('REMOTE_ADDR')}"
