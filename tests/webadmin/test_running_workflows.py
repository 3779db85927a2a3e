"""Which workflow a button, a name or a schedule runs."""

import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from bot.actions import pages
from bot.chat import scheduler
from bot.events import LOCAL
from bot.models import ScheduledItem
from tests.support.scripts import in_turn
from tests.support.talking import Talker


def write(caller, text, page="workflows"):
    pages.write(caller.identity, caller.identity.space, page, text, None)


def list_keys(caller):
    return re.findall('name="workflow" value="(.+?)"', caller.sees("/agenda/"))


def press_run(caller, position=0, **fields):
    return caller.submit("/agenda/runs/", workflow=list_keys(caller)[position], **fields)


def check(caller, text):
    return caller.submit("/agenda/check/workflows/", text=text).text


def fire_schedules():
    ScheduledItem.objects.update(due=timezone.now() - timedelta(seconds=1))
    scheduler.tick(LOCAL)


def test_run_starts_the_workflow_beside_the_button(ada):
    steps = ["1. Ask: First {items}?", "1. Ask: Second?", "1. Ask: Third?"]
    write(ada, "## ship\n{}\n## ship notes\n{}\n## ship notes\n{}\n".format(*steps))
    write(ada, "## ship\nA snippet.\n## ship it\nAnother.", "snippets")
    assert len(list_keys(ada)) == 3
    assert 'name="value_items"' in ada.sees("/agenda/")
    for position, question in enumerate(["First notes?", "Second?", "Third?"]):
        assert question in ada.sees(press_run(ada, position, value_items="notes")["HX-Redirect"])
    assert press_run(ada, 2, when="tomorrow").json()["code"] == "conflict"
    chat = Talker(ada.identity.speaker)
    assert "First it?" in chat.command("run ship it").text
    assert "- ship it" not in chat.command("workflows").text.splitlines()
    assert "Another." in chat.command("workflows ship it").text


def test_a_runs_page_opens_before_the_model_is_asked(ada, model_server):
    write(ada, "## invite\nInvite people to {town}.")
    plan = json.dumps({"steps": [{"kind": "prompt", "text": "Write an invitation"}]})
    model_server.reply = in_turn(plan, "Come along.")
    path = press_run(ada, value_town="Porto")["HX-Redirect"]
    assert "Planning the steps" in ada.sees(path)
    assert not model_server.requests
    scheduler.tick(LOCAL)
    assert "Invite people to Porto" in model_server.prompts()[0]
    assert "Come along." in ada.sees(path)
    assert "Come along." not in ada.sees("/agenda/arrivals/")


def test_on_the_page_a_value_is_never_a_time_and_a_time_is_read_whole(ada):
    write(ada, "## report\n1. Ask: About {day}?")
    assert "About every Friday?" in ada.sees(
        press_run(ada, value_day="every Friday")["HX-Redirect"]
    )
    assert press_run(ada, when="Friday or so").json()["code"] == "invalid"
    assert press_run(ada, when="Friday", value_day='5" nails').json()["code"] == "invalid"
    assert press_run(ada, when="Friday", value_day="Monday")["HX-Refresh"]
    assert "report day=Monday" in ada.sees("/agenda/")


def test_in_a_chat_a_bare_day_is_a_value_where_one_is_needed(ada):
    write(ada, "## report\n1. Ask: About {day}?\n## digest\n1. Ask: About {day=all}?")
    chat = Talker(ada.identity.speaker)
    for words, expected in {
        "report Friday": "About Friday?",
        "report 2020-03-05": "About 2020-03-05?",
        "report Friday prayers": "About Friday prayers?",
        "report for tomorrow": "About tomorrow?",
        'report "every Friday"': "About every Friday?",
        'report day="next Friday"': "About next Friday?",
        "digest for Friday": "About Friday?",
        "report on Friday": "I'll run “report” on Friday",
        "report sales Friday": "I'll run “report day=sales” on Friday",
        'report "Monday" Friday': "I'll run “report day=Monday” on Friday",
        "digest Friday": "I'll run “digest” on Friday",
    }.items():
        assert expected in chat.command(f"run {words}").text, words


def test_a_rename_is_warned_of_and_never_runs_another_workflow(ada, bob):
    page = "## news\n1. Ask: Wrong one?\n## news weekly\n1. Ask: Right one?\n"
    write(ada, page)
    press_run(ada, 1, when="every Friday")
    renamed = page.replace("news weekly", "roundup")
    assert not check(ada, page.replace("Right", "Edited"))
    assert "“news weekly” is scheduled" in check(ada, renamed)
    assert not check(bob, renamed)
    assert "It can't run" not in ada.sees("/agenda/")
    write(ada, renamed)
    assert "It can't run" in ada.sees("/agenda/")
    fire_schedules()
    arrived = ada.sees("/agenda/arrivals/")
    assert "“news weekly” could not run. Its workflow has been renamed" in arrived
    assert "Wrong one" not in arrived


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("# Trip\n\n1. Pack", "“# Trip” begins no workflow"),
        ("## Ship\n1. Tag\n\n# Trip\n1. Pack", "“# Trip” begins no workflow"),
        ("### Trip\n1. Pack", "Line 2 will not be read"),
        ("##Trip\n1. Pack", "“##Trip” begins no workflow"),
        ("1. Pack", "Line 1 will not be read"),
        ("## Trip\n1. Pack\n## trip\n1. Go", "Several are named “trip”"),
        ("# Workflows\n\n## Trip\n### First\n1. Pack\n```\n# a comment\nls\n```", ""),
    ],
)
def test_the_editor_and_the_agenda_warn_of_what_would_not_appear(ada, text, warning):
    write(ada, text)
    for page in (check(ada, text), ada.sees("/agenda/")):
        assert ('<p class="notice">' in page) == bool(warning)
        assert warning in page
