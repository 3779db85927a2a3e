"""Setting the installation up, and watching it."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from bot.access import platforms
from bot.actions import erasure
from bot.core import options
from bot.models import ProcessStatus
from bot.operations import health, setup, spending
from bot.platforms import adapters
from webadmin import charts
from webadmin.views.account import require_typed_erase
from webadmin.visitor import Visit, go, is_partial, number, page, pager, typed

PEOPLE = 25
INTENT = "DISCORD_MESSAGE_CONTENT"


@page(operator=True)
def status(request: Visit) -> HttpResponse:
    identity, offset = request.me.identity, number(request, "offset") or 0
    spent = spending.spending(identity)
    context: dict[str, Any] = {"activity": health.activity(identity), "spending": spent}
    context["token_days"] = charts.daily(spent.daily)
    if is_partial(request):
        return render(request, "operator/activity.html", context)
    census = health.census(identity, offset, PEOPLE)
    context |= {"census": census, "pager": pager(offset, PEOPLE, census.total)}
    return render(request, "operator/status.html", context)


@page(operator=True)
def storage(request: Visit) -> HttpResponse:
    found = health.storage(request.me.identity)
    context = {"storage": found, "bars": charts.bars(found.used)}
    return render(request, "operator/storage.html", context)


@page("POST", operator=True)
def retry(request: Visit) -> HttpResponse:
    health.retry(request.me.identity)
    return go(request, reverse("status"), "The failed jobs will be tried again now.")


@page("GET", "POST", operator=True)
def erase(request: Visit) -> HttpResponse:
    person = health.person(request.me.identity, typed(request, "person"))
    if request.method == "GET":
        return render(request, "operator/erase.html", {"person": person})
    require_typed_erase(request)
    erasure.erase_person(request.me.identity, person)
    return go(request, reverse("status"), "That person is erased.")


@page(operator=True)
def first_run(request: Visit) -> HttpResponse:
    names = [
        *setup.MODEL_SETTINGS,
        INTENT,
        *(n for each in platforms.TOKENS.values() for n in each),
    ]
    provider = setup.current_provider()
    address, key = setup.PROVIDERS[provider].settings
    context = {
        "providers": setup.PROVIDERS,
        "provider": provider,
        "model": options.text(setup.MODEL),
        # One from the environment can hold a password.
        "address": "" if options.is_fixed(address) else options.text(address),
        "address_fixed": options.is_fixed(address),
        "has_key": bool(options.text(key)),
        "given": {name: bool(options.text(name)) for name in names},
        "fixed": [name for name in names if options.is_fixed(name)],
        "configured": platforms.list_configured(),
        "intent": options.text(INTENT).lower() in options.YES,
        "slack_app": adapters.build_slack_app_link(),
    }
    return render(request, "operator/setup.html", context)


@page("POST", operator=True)
def model(request: Visit) -> HttpResponse:
    if typed(request, "remove"):
        setup.disconnect(request.me.identity, "model")
        return go(request, reverse("setup"), "The saved model is removed.")
    given = (typed(request, name) for name in ("provider", "model", "address", "key"))
    setup.choose_model(request.me.identity, *given)
    return go(request, reverse("setup"), "The model answered, and is saved.")


@page("GET", "POST", operator=True)
def bot(request: Visit, platform: str) -> HttpResponse:
    """GET gives its state, and with `check`, what the platform says is missing."""
    identity = request.me.identity
    if platform not in platforms.TOKENS:
        raise Http404
    if request.method == "GET":
        if typed(request, "check"):
            findings = setup.check(identity, platform)
            return render(request, "operator/findings.html", {"findings": findings})
        part = ProcessStatus.objects.filter(name=platform).first()
        return render(request, "operator/state.html", {"part": part})
    if typed(request, "remove"):
        setup.disconnect(identity, platform)
        return go(request, reverse("setup"), f"{platform.title()}'s saved tokens are removed.")
    names = [*platforms.TOKENS[platform], *([INTENT] if platform == "discord" else [])]
    setup.connect(identity, platform, {name: typed(request, name) for name in names})
    return go(request, reverse("setup"), f"Saved. Connecting to {platform.title()}.")
