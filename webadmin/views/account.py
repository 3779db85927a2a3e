"""A person's own account."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import auth
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import reverse

from bot.access import budgets, limits, model_keys, people, tokens
from bot.access.limits import RequestKind
from bot.actions import account, erasure, exports
from bot.models import CodePurpose
from memory.model import ModelError
from webadmin import forms
from webadmin.visitor import PageRequest, redirect_to, require_sign_in


@require_sign_in()
def show_account(request: PageRequest) -> HttpResponse:
    identity = request.visitor.identity
    linked = people.list_linked(identity)
    context = {
        "identities": linked,
        "tokens": account.list_tokens(identity),
        "key": model_keys.has_key(identity),
        "used": account.count_tokens_used_today(identity),
        "budget": budgets.get_limits()["person"],
        "losses": people.describe_unlinking(identity.person),
        "warning": erasure.describe_last_operator(identity.person),
    }
    with suppress(ModelError):
        service = model_keys.get_service()
        context["service"] = urlsplit(service.base_url).hostname
        context["model"] = service.name
        own = model_keys.get_settings([each.id for each in linked])
        context["own_model"] = own.name if own else ""
    return render(request, "account/page.html", context)


@require_sign_in("POST")
def issue_link_code(request: PageRequest) -> HttpResponse:
    code = tokens.issue_link_code(request.visitor.identity.person)
    minutes = tokens.LIFETIMES[CodePurpose.LINK].seconds // 60
    return render(request, "account/code.html", {"code": code, "minutes": minutes})


@require_sign_in("POST")
def unlink(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.UnlinkForm)
    account.unlink(request.visitor.identity, data["identity"])
    auth.logout(request)
    return redirect_to(request, reverse("sign-in"), "Unlinked. Both accounts are signed out.")


@require_sign_in("POST")
def create_token(request: PageRequest) -> HttpResponse:
    identity = request.visitor.identity
    data = forms.read(request, forms.TokenForm)
    token = account.create_token(identity, data["label"])
    return render(
        request, "account/tokens.html", {"new": token, "tokens": account.list_tokens(identity)}
    )


@require_sign_in("POST")
def revoke_token(request: PageRequest, id: int) -> HttpResponse:
    account.revoke_token(request.visitor.identity, id)
    return _redirect_to_account(request, "The token is revoked.")


@require_sign_in("POST")
def change_password(request: PageRequest) -> HttpResponse:
    person = request.visitor.identity.person
    data = forms.read(request, forms.PasswordForm)
    if data["remove"]:
        people.remove_password(person)
        toast = "Password removed."
    else:
        account.set_password(person, data["username"], data["password"])
        toast = "Password set."
    request.user = person
    auth.update_session_auth_hash(request, person)
    return _redirect_to_account(request, f"{toast} Other browsers are signed out.")


@require_sign_in("POST")
def change_model_key(request: PageRequest) -> HttpResponse:
    identity = request.visitor.identity
    data = forms.read(request, forms.ModelKeyForm)
    if data["remove"]:
        model_keys.delete(identity)
        return _redirect_to_account(request, "Your key is removed.")
    limits.charge(identity, RequestKind.CHAT)
    model_keys.save(identity, data["key"], data["model"])
    return _redirect_to_account(request, "The key works, and is saved.")


@require_sign_in("POST")
def set_paused(request: PageRequest) -> HttpResponse:
    paused = forms.read(request, forms.PauseForm)["paused"]
    people.set_paused(request.visitor.identity, paused)
    return _redirect_to_account(
        request, "Paused. Nothing you say is stored." if paused else "Resumed."
    )


@require_sign_in("POST")
def export(request: PageRequest) -> StreamingHttpResponse:
    limits.charge(request.visitor.identity, RequestKind.CHAT)
    with ExitStack() as on_failure:
        # In the home, which is private and, unlike /tmp, meant to be encrypted.
        archive = on_failure.enter_context(TemporaryFile(dir=settings.HOME))
        exports.write(request.visitor.identity, archive)
        on_failure.pop_all()
    headers = {
        "Content-Disposition": f'attachment; filename="{exports.make_file_name()}"',
        "Content-Length": str(archive.seek(0, os.SEEK_END)),
    }
    return StreamingHttpResponse(
        _read_chunks(archive), content_type="application/zip", headers=headers
    )


@require_sign_in("POST")
def erase(request: PageRequest) -> HttpResponse:
    forms.read(request, forms.ConfirmErasureForm)
    erasure.erase_person(request.visitor.identity, request.visitor.identity.person)
    auth.logout(request)
    return redirect_to(request, reverse("sign-in"), "Your memory and your account are erased.")


async def _read_chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Yield the file in pieces, and close it. Django would read a plain file whole first."""
    with file:
        file.seek(0)
        while chunk := await asyncio.to_thread(file.read, 2**20):
            yield chunk


def _redirect_to_account(request: PageRequest, toast: str) -> HttpResponse:
    return redirect_to(request, reverse("account"), toast)
