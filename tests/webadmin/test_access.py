"""Every route, as a stranger, as another person and as the operator."""

import json
import re

import pytest
from django.test import Client
from django.urls import get_resolver

from bot.actions import facts
from bot.chat import scheduler
from bot.events import LOCAL
from bot.models import ScheduledItem, ScheduledKind, Token
from tests.support.replies import body_of
from webadmin.views.agenda import STOP_POLLING

SECRET = "zanzibar"
PUBLIC = re.compile(r"/(healthz|docs|openapi\.json|sign-in/.*|sign-out/)")
METHODS = ("get", "post", "put", "patch", "delete")


def routes(patterns, prefix="/"):
    for each in patterns:
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, f"{prefix}{each.pattern}")
        else:
            yield f"{prefix}{each.pattern}"


@pytest.fixture
def walk(ada, home):
    """Calls every route by every method, aimed at what Ada has. Nothing of hers may change."""
    session = ada.session(f"I was born in {SECRET}.", title=SECRET)
    fact = facts.remember(ada.identity, f"I sailed from {SECRET}.")
    ada("PUT", "/memory/profile", {"content": f"Born in {SECRET}."})
    ada("POST", "/memory/compact")
    ada("POST", "/memory/workflows", {"name": "trip", "content": f"1. Ask: Back to {SECRET}?"})
    (workflow,) = re.findall('name="workflow" value="(.+?)"', ada.sees("/agenda/"))
    run = ada.submit("/agenda/runs/", workflow=workflow)["HX-Redirect"].split("/")[-2]
    scheduler.tick(LOCAL)
    ada.submit("/agenda/remind/", words=f"in 1 day to write to {SECRET}")
    reminder = ScheduledItem.objects.get(kind=ScheduledKind.REMINDER).id
    space, token = ada.identity.space.path, Token.objects.get(identity=ada.identity).pk
    fields = {"id": fact.id, "session": session, "space": space, "where": space, "text": "x"}
    fields |= {"q": "born", "query": "born", "identity": ada.identity.id, "title": "x"}
    fields |= {"person": ada.identity.id, "message": "Where was I born?"}
    fields |= {"do": "cancel", "workflow": workflow, "words": f"cancel {reminder}"}
    values = {"name": "profile", "path": space, "platform": "slack", "code": "x"}

    def filled(route):
        ids = {"tokens": token, "sessions": session, "chat": session, "runs": run}
        id = next((id for word, id in ids.items() if word in route), fact.id)
        return re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str(values.get(name[1], id)), route)

    def hers():
        return {path: path.read_bytes() for path in (home / "memory" / space).rglob("*.md")}

    def walk(client):
        before = hers()
        for route in sorted(set(routes(get_resolver().url_patterns)) - {"/sign-out/"}):
            for method in METHODS:
                send, path = getattr(client, method), filled(route)
                if method != "get" and route.startswith("/api/"):
                    response = send(path, json.dumps(fields), "application/json")
                else:
                    response = send(path, fields)
                assert SECRET.encode() not in body_of(response), (method, route)
                assert response.status_code < 500, (method, route)
                assert "default-src 'self'" in response["Content-Security-Policy"]
                yield route, method, response
        assert hers() == before
        assert ada.found("sailed")
        assert "Waiting" in ada.sees("/agenda/")

    return walk


def test_a_stranger_gets_nothing(walk):
    for route, method, response in walk(Client()):
        if not PUBLIC.fullmatch(route):
            turned_away = (
                response.status_code in {STOP_POLLING, 401, 405} or response.url == "/sign-in/"
            )
            assert turned_away, (method, route)


@pytest.mark.parametrize("who", ["bob", "operator"])
def test_nobody_else_reaches_a_persons_memory(walk, request, who):
    other = request.getfixturevalue(who)
    other.browser.defaults["HTTP_AUTHORIZATION"] = f"Bearer {other.token}"
    seen = set()
    for route, method, response in walk(other.browser):
        seen.add(route)
        assert response.get("Location") != "/sign-in/" or "sign-in" in route, (method, route)
        if re.search(r"<(\w+:)?(id|path)>", route):
            assert response.status_code in {404, 405, 422}, (method, route)
        if route.startswith("/operator/") and response.status_code != 405:
            assert (response.status_code == 403) == (who == "bob"), (method, route)
    assert len(seen) > 40


def test_forms_need_their_csrf_token_and_the_api_ignores_cookies(ada):
    ada.browser.handler.enforce_csrf_checks = True
    assert ada.submit("/account/pause/").json()["code"] == "forbidden"
    assert ada.browser.get("/api/v1/sessions").status_code == 401
    token = re.search(r'data-csrf="(\w+)"', ada.sees("/account/"))[1]
    assert ada.submit("/account/pause/", csrfmiddlewaretoken=token).status_code == 200


def test_unknown_addresses_and_methods_have_codes(ada):
    assert ada.send("GET", "/nothing").json()["code"] == "not_found"
    response = ada.send("GET", "/chat")
    assert (response.json()["code"], response["Allow"]) == ("method_not_allowed", "POST")
