"""Setting the installation up, and watching it."""

from itertools import chain
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from bot.access import invitations, platforms, tokens
from bot.actions import erasure
from bot.core import options, status
from bot.models import CodePurpose, ProcessStatus
from bot.operations import health, setup, spending
from bot.platforms import adapters
from webadmin import charts, forms
from webadmin.visitor import PageRequest, build_pager, redirect_to, require_sign_in

PEOPLE = 25


@require_sign_in(operator=True)
def show_status(request: PageRequest) -> HttpResponse:
    identity = request.visitor.identity
    offset = forms.read(request, forms.PagingForm)["offset"]
    spent = spending.get_spending(identity)
    context: dict[str, Any] = {"activity": health.get_activity(identity), "spending": spent}
    context["token_days"] = charts.build_daily_bars(spent.daily)
    if request.htmx:
        return render(request, "operator/activity.html", context)
    census = health.list_people(identity, offset, PEOPLE)
    context |= {"census": census, "pager": build_pager(offset, PEOPLE, census.total)}
    return render(request, "operator/status.html", context)


@require_sign_in(operator=True)
def show_storage(request: PageRequest) -> HttpResponse:
    found = health.measure_storage(request.visitor.identity)
    context = {"storage": found, "bars": charts.build_bars(found.used)}
    return render(request, "operator/storage.html", context)


@require_sign_in("POST", operator=True)
def retry_jobs(request: PageRequest) -> HttpResponse:
    health.retry(request.visitor.identity)
    return redirect_to(request, reverse("status"), "The failed jobs will be tried again now.")


@require_sign_in("POST", operator=True)
def check_services(request: PageRequest) -> HttpResponse:
    health.check_services(request.visitor.identity)
    return redirect_to(request, reverse("status"), "Tested. Their tiles show how it went.")


@require_sign_in("POST", operator=True)
def invite(request: PageRequest) -> HttpResponse:
    name = forms.read(request, forms.InvitationForm)["name"]
    context = {
        "name": name,
        "link": invitations.issue(request.visitor.identity, name),
        "days": tokens.LIFETIMES[CodePurpose.INVITE].days,
        "local": tokens.is_site_local(),
    }
    return render(request, "operator/invitation.html", context)


@require_sign_in("GET", "POST", operator=True)
def erase_person(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.PersonForm)
    person = health.get_person(request.visitor.identity, data["person"])
    if request.method == "GET":
        context = {"person": person, "warning": erasure.describe_last_operator(person)}
        return render(request, "operator/erase.html", context)
    forms.read(request, forms.ConfirmErasureForm)
    erasure.erase_person(request.visitor.identity, person)
    return redirect_to(request, reverse("status"), "That person is erased.")


@require_sign_in(operator=True)
def show_setup(request: PageRequest) -> HttpResponse:
    names = [*setup.MODEL_SETTINGS, *chain.from_iterable(platforms.TOKENS.values())]
    provider = setup.get_provider()
    address, key = setup.PROVIDERS[provider].settings
    context = {
        "providers": setup.PROVIDERS,
        "provider": provider,
        "model": options.get().model,
        # One from the environment can hold a password.
        "address": "" if options.is_fixed(address) else options.get_text(address),
        "address_lock": setup.find_address_lock(),
        "key_setting": key,
        "has_key": bool(options.get_text(key)),
        "parts": _list_parts(),
        "removable": [
            platform
            for platform, settings in platforms.TOKENS.items()
            if any(name in options.saved for name in settings)
        ],
        "given": {name: bool(options.get_text(name)) for name in names},
        "fixed": [name for name in names if options.is_fixed(name)],
        "configured": platforms.list_configured(),
        "slack_app": adapters.build_slack_app_link(),
    }
    return render(request, "operator/setup.html", context)


@require_sign_in("POST", operator=True)
def set_up_model(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.ModelSetupForm)
    if data["remove"]:
        setup.disconnect(request.visitor.identity, "model")
        return redirect_to(request, reverse("setup"), "The saved model is removed.")
    tools = setup.choose_model(
        request.visitor.identity, data["provider"], data["model"], data["address"], data["key"]
    )
    return redirect_to(request, reverse("setup"), f"The model answered, and is saved. {tools.text}")


@require_sign_in("POST", operator=True)
def check_model(request: PageRequest) -> HttpResponse:
    findings = setup.check_model(request.visitor.identity)
    context = {"findings": findings, "process": _list_parts()["model"]}
    return render(request, "operator/model_findings.html", context)


@require_sign_in("GET", "POST", operator=True)
def set_up_platform(request: PageRequest, platform: str) -> HttpResponse:
    """Connect or disconnect a platform.

    GET shows its state, or with `check`, what the platform says is missing.
    """
    identity = request.visitor.identity
    if platform not in platforms.TOKENS:
        raise Http404
    data = forms.read(request, forms.PlatformSetupForm)
    if request.method == "GET":
        if data["check"]:
            findings = setup.check(identity, platform)
            return render(request, "operator/findings.html", {"findings": findings})
        context = {"process": _list_parts().get(platform), "name": platform}
        return render(request, "operator/state.html", context)
    if data["remove"]:
        setup.disconnect(identity, platform)
        return redirect_to(
            request, reverse("setup"), f"{platform.title()}'s saved tokens are removed."
        )
    names = platforms.TOKENS[platform]
    setup.connect(identity, platform, {name: data[name] for name in names})
    return redirect_to(request, reverse("setup"), f"Saved. Connecting to {platform.title()}.")


def _list_parts() -> dict[str, ProcessStatus]:
    """Return the parts' states, in the words of the Setup page."""
    parts = status.list_parts()
    for part in parts.values():
        part.detail = setup.use_labels(part.detail)
    return parts
