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
from bot.actions import account, erasure, exports
from bot.models import CodePurpose
from memory.model import ModelError
from webadmin import forms
from webadmin.visitor import Visit, go, page


@page()
def show(request: Visit) -> HttpResponse:
    identity = request.me.identity
    linked = people.list_linked(identity)
    context = {
        "identities": linked,
        "tokens": account.list_tokens(identity),
        "key": model_keys.has_key(identity),
        "used": account.count_tokens_used_today(identity),
        "budget": budgets.get_limits()["person"],
    }
    with suppress(ModelError):
        service = model_keys.get_service()
        context["service"] = urlsplit(service.base_url).hostname
        context["model"] = service.name
        own = model_keys.get_settings([each.id for each in linked])
        context["own_model"] = own.name if own else ""
    return render(request, "account/page.html", context)


@page("POST")
def link_code(request: Visit) -> HttpResponse:
    code = tokens.issue_link_code(request.me.identity.person)
    minutes = tokens.LIFETIMES[CodePurpose.LINK].seconds // 60
    return render(request, "account/code.html", {"code": code, "minutes": minutes})


@page("POST")
def unlink(request: Visit) -> HttpResponse:
    data = forms.read(request, forms.UnlinkForm)
    account.unlink(request.me.identity, data["identity"])
    auth.logout(request)
    return go(request, reverse("sign-in"), "Unlinked. Both accounts are signed out.")


@page("POST")
def create_token(request: Visit) -> HttpResponse:
    identity = request.me.identity
    data = forms.read(request, forms.TokenForm)
    token = account.create_token(identity, data["label"])
    return render(
        request, "account/tokens.html", {"new": token, "tokens": account.list_tokens(identity)}
    )


@page("POST")
def revoke_token(request: Visit, id: int) -> HttpResponse:
    account.revoke_token(request.me.identity, id)
    return _back(request, "The token is revoked.")


@page("POST")
def password(request: Visit) -> HttpResponse:
    person = request.me.identity.person
    data = forms.read(request, forms.PasswordForm)
    if data["remove"]:
        account.remove_password(person)
        toast = "Password removed."
    else:
        account.set_password(person, data["username"], data["password"])
        toast = "Password set."
    request.user = person
    auth.update_session_auth_hash(request, person)
    return _back(request, f"{toast} Other browsers are signed out.")


@page("POST")
def model_key(request: Visit) -> HttpResponse:
    identity = request.me.identity
    data = forms.read(request, forms.ModelKeyForm)
    if data["remove"]:
        model_keys.delete(identity)
        return _back(request, "Your key is removed.")
    limits.charge(identity, "chat")
    model_keys.save(identity, data["key"], data["model"])
    return _back(request, "The key works, and is saved.")


@page("POST")
def pause(request: Visit) -> HttpResponse:
    paused = forms.read(request, forms.PauseForm)["paused"]
    people.set_paused(request.me.identity, paused)
    return _back(request, "Paused. Nothing you say is stored." if paused else "Resumed.")


@page("POST")
def export(request: Visit) -> StreamingHttpResponse:
    limits.charge(request.me.identity, "chat")
    with ExitStack() as on_failure:
        # In the home, which is private and, unlike /tmp, meant to be encrypted.
        archive = on_failure.enter_context(TemporaryFile(dir=settings.HOME))
        exports.write(request.me.identity, archive)
        on_failure.pop_all()
    headers = {
        "Content-Disposition": f'attachment; filename="{exports.make_file_name()}"',
        "Content-Length": str(archive.seek(0, os.SEEK_END)),
    }
    return StreamingHttpResponse(_chunks(archive), content_type="application/zip", headers=headers)


@page("POST")
def erase(request: Visit) -> HttpResponse:
    forms.read(request, forms.ConfirmErasureForm)
    erasure.erase_person(request.me.identity, request.me.identity.person)
    auth.logout(request)
    return go(request, reverse("sign-in"), "Your memory and your account are erased.")


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Django would read a plain file into memory whole before sending any of it."""
    with file:
        file.seek(0)
        while chunk := await asyncio.to_thread(file.read, 2**20):
            yield chunk


def _back(request: Visit, toast: str) -> HttpResponse:
    return go(request, reverse("account"), toast)
