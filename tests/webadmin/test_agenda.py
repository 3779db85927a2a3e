"""Reminders, runs and deep recall on the site and the WebSocket."""

import json
import re
from datetime import timedelta

from django.utils import timezone
from websockets.sync.client import connect

from bot.chat import scheduler
from bot.events import LOCAL
from bot.models import ScheduledItem
from tests.support.replies import body_of
from tests.support.scripts import in_turn, program


def start(caller, steps):
    caller("POST", "/memory/workflows", {"name": "trip", "content": steps})
    (key,) = re.findall('name="workflow" value="(.+?)"', caller.sees("/agenda/"))
    path = caller.submit("/agenda/runs/", workflow=key)["HX-Redirect"]
    scheduler.tick(LOCAL)
    return path


def test_a_reminder_waits_on_every_page_until_it_is_dismissed(ada, bob):
    assert ada.submit("/agenda/remind/", words="sometime").json()["code"] == "invalid"
    ada.submit("/agenda/remind/", words="in 1 hour to feed <b>Gus</b>")
    assert "feed &lt;b&gt;Gus" in ada.sees("/agenda/")
    ScheduledItem.objects.update(due=timezone.now() - timedelta(seconds=1))
    scheduler.tick(LOCAL)
    assert "feed &lt;b&gt;Gus" in ada.sees("/sessions/")
    (id,) = re.findall('name="id" value="(.+?)"', ada.sees("/agenda/arrivals/"))
    assert "Gus" not in bob.submit("/agenda/dismiss/", id=id).text
    assert "Gus" in ada.sees("/agenda/arrivals/")
    ada.submit("/agenda/dismiss/", id=id)
    assert "Gus" not in ada.sees("/agenda/")


def test_a_run_shows_its_steps_takes_answers_and_says_why_it_stopped(ada):
    path = start(ada, "1. Ask: Where to?\n2. Approve: Go to {previous}?\n3. Write a list")
    assert "0 of 3 steps finished" in ada.sees("/agenda/")
    assert ada.submit(path, do="dance").json()["code"] == "invalid"
    ada.submit(path, do="answer", answer="<i>Porto</i>")
    assert "Go to &lt;i&gt;Porto&lt;/i&gt;?" in ada.sees(path)
    ada.submit(path, do="approve")
    assert "This step needs a model" in ada.sees(path)
    ada.submit(path, do="cancel")
    assert "Cancelled" in ada.sees(path)


def test_the_socket_reports_a_resume(site, ada):
    id = start(ada, "1. Search: boats\n2. Approve: Go on?").split("/")[-2]
    with connect(f"ws://{site}/ws/api/v1/agent/stream?token={ada.token}") as socket:
        socket.send(json.dumps({"message": f"/memory run approve {id}"}))
        events = [json.loads(socket.recv(30)) for _ in range(4)]
    assert events[2] == {"type": "workflow_resume", "run": id, "step": 2, "steps": 2}
    assert events[3]["type"] == "done"


def test_the_search_page_digs_deep_and_stores_nothing(ada, model_server):
    ada.session("We postponed it.", "We postponed it again.")
    model_server.reply = in_turn(program("messages('postponed')"), "Twice [1] [2].")
    lines = body_of(ada.submit("/ask/", q="postponements", deep="on")).decode().splitlines()
    assert "Twice [1] [2]." in lines[-1]
    assert "postponed it again" in lines[-1]
    assert ada("GET", "/memory/stats")["messages"] == 2


def test_reminders_are_set_listed_and_cancelled_through_the_api(ada, bob):
    ada("PUT", "/memory/preferences", {"timezone": "india"})
    made = ada("POST", "/reminders", {"when": "every Monday at 9", "text": "Tell Bo about Friday"})
    assert made["next"].endswith("T09:00:00+05:30")
    once = ada("POST", "/reminders", {"text": "in 1 minute to stretch"})
    assert (once["text"], once["repeat"]) == ("stretch", None)
    listed = {"id": made["id"], "text": "Tell Bo about Friday", "next": made["next"]}
    assert ada("GET", "/reminders")["reminders"][1] == listed | {"repeat": "every Monday at 09:00"}
    assert "every Monday at 09:00" in ada.sees("/agenda/")
    half = ada.send("POST", "/reminders", {"when": "tomorrow after lunch", "text": "Rest"})
    assert half.status_code == 422
    assert bob("GET", "/reminders") == {"reminders": []}
    assert bob.send("DELETE", f"/reminders/{made['id']}").status_code == 404
    assert ada("DELETE", f"/reminders/{made['id']}")["deleted"]
    assert [each["id"] for each in ada("GET", "/reminders")["reminders"]] == [once["id"]]


def test_the_site_offers_a_zone_until_one_is_set_and_reminders_then_follow_it(ada):
    made = ada("POST", "/reminders", {"when": "2060-03-05T14:30", "text": "Retire"})
    assert (made["next"], "as UTC" in made["notes"][0]) == ("2060-03-05T14:30:00+00:00", True)
    assert "data-zone-offer" in ada.sees("/agenda/")
    assert ada.submit("/agenda/zone/", zone="Mars").json()["code"] == "invalid"
    ada.submit("/agenda/zone/", zone="Asia/Tokyo")
    assert "data-zone-offer" not in ada.sees("/agenda/")
    assert ada("GET", "/reminders")["reminders"][0]["next"] == "2060-03-05T14:30:00+09:00"
