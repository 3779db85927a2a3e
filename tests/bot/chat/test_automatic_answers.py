"""Questions that were answered before, in a channel that takes automatic answers."""

import asyncio
import html
import re
import threading
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from django.urls import reverse

from bot.access import channels
from bot.actions import erasure
from bot.assistant import automatic
from bot.chat import dispatch, edits
from bot.events import Place, Sender, Trigger
from bot.models import Feedback, HeardQuestion
from tests.support.talking import deliver, in_database, on_disk

ASKED = "How do I reset my VPN password?"
AGAIN = "Hi all, anyone know how to reset the VPN password?"
ANSWER = "Open the portal at vpn.example and choose Forgot."


@pytest.fixture
def help(team, monkeypatch):
    """Ada moderates it."""
    monkeypatch.setattr(automatic, "MODEL_SECONDS", 120)  # For a loaded machine.
    ada, bo, cy, di = map(team.person, ["Ada", "Bo", "Cy", "Di"])
    place = team.channel("help", ada, bo, cy, di)
    ada.command("listen on", place)
    assert not ada.command("answers on", place).problem

    def make(person, text, under=None, **fields):
        if under:
            there = Place(place.platform, place.team, place.channel, under.id, place.name)
            return person.message(text, there, trigger=Trigger.THREAD, opening=under.id, **fields)
        return person.message(text, place, addressed=False, **fields)

    def post(*args, **fields):
        message = make(*args, **fields)
        return SimpleNamespace(id=message.id, link=message.link, reply=deliver(message))

    return SimpleNamespace(ada=ada, bo=bo, cy=cy, di=di, place=place, make=make, post=post)


@pytest.fixture
def answered(help):
    """Bo asked, and Ada answered in the thread."""
    return help.post(help.ada, ANSWER, help.post(help.bo, ASKED))


def press(help, person, reply, label):
    (button,) = [each for each in reply.buttons if each.label == label]
    return person.command(button.command, help.place)


def test_a_repeat_gets_the_earlier_answer_with_its_author_date_and_link(help, answered):
    reply = help.post(help.cy, AGAIN).reply
    assert (reply.unasked, reply.private) == (True, False)
    assert reply.text == f"{automatic.HEADING}\n\n> **Ada:** {ANSWER}"
    (source,) = reply.sources
    assert (source.author, source.link, source.where) == ("Ada", answered.link, "#help")
    assert source.at.date() <= datetime.now(UTC).date()
    assert "vpn" not in in_database().lower()


def test_nothing_else_gets_a_reply_or_costs_a_model_call(help, answered, model_server):
    help.post(help.bo, "Where is the staging dashboard?")
    for text in [
        "I reset my VPN password",
        "How do I reset my email password?",
        "Where is the staging dashboard?",
        "Ada, how do I reset my VPN password?",
        "How do I do that?",
    ]:
        assert help.post(help.cy, text).reply is None, text
    for fields in [
        {"sender": Sender.BOT},
        {"calls_other": True},
        {"reply_to": answered.id},
        {"at": datetime.now(UTC) - timedelta(hours=1)},
    ]:
        assert help.post(help.cy, AGAIN, **fields).reply is None, fields
    assert help.post(help.bo, AGAIN).reply is None  # Bo has had that answer.
    assert model_server.requests == []
    assert help.post(help.di, AGAIN).reply
    assert len(model_server.requests) == 1


def test_a_remark_in_the_thread_is_not_its_answer(help):
    asked = help.post(help.bo, "Who owns the billing service?")
    for remark in [
        "@Di",
        "cc @Di",
        "ugh, billing is the worst",
        "I'd love to know as well",
        "I asked IT, waiting to hear back",
        "Not me",
    ]:
        help.post(help.di, remark, asked)
    assert help.post(help.cy, "Who owns the billing service?").reply is None
    help.post(help.ada, "Kate", asked)
    reply = help.post(help.cy, "Who owns the billing service?").reply
    assert reply.text == f"{automatic.HEADING}\n\n> **Ada:** Kate"


def test_only_a_moderator_switches_it_and_only_where_the_bot_listens(help, answered):
    for line in ("answers off", "answers"):
        assert help.bo.command(line, help.place).problem == "forbidden"
    assert help.ada.command("answers maybe", help.place).problem
    assert help.ada.command("answers on").problem
    assert not help.ada.command("answers off", help.place).private
    assert help.post(help.cy, AGAIN).reply is None
    help.ada.command("answers on", help.place)
    help.ada.command("listen off", help.place)
    assert "listen on` first" in help.ada.command("answers on", help.place).text
    help.ada.command("listen on", help.place)
    assert help.post(help.di, AGAIN).reply is None


def test_it_speaks_once_in_a_thread_and_only_in_the_askers_own(help, answered):
    opened = help.post(help.cy, "Having a bad day")
    assert help.post(help.cy, AGAIN, opened).reply
    assert help.post(help.cy, AGAIN, opened).reply is None
    assert help.post(help.di, AGAIN, help.post(help.cy, "Lunch thread")).reply is None
    joined = help.post(help.di, "Something is wrong with my laptop")
    help.post(help.ada, "Tell me more", joined)
    assert help.post(help.di, AGAIN, joined).reply is None


@pytest.mark.parametrize("how", ["thread", "reply", "next", "elsewhere"])
def test_it_stays_silent_if_a_person_answers_first(help, answered, model_server, how):
    asked, sent = help.make(help.cy, AGAIN), []
    writing, may_finish = threading.Event(), threading.Event()
    later = {
        "thread": help.make(help.ada, "Use the portal", asked),
        "reply": help.make(help.ada, "Use the portal", reply_to=asked.id),
        "next": help.make(help.ada, "Use the portal"),
        "elsewhere": help.make(help.ada, "Use the portal", answered),
    }[how]

    def write(_):
        writing.set()
        may_finish.wait(30)
        return "Use the portal."

    async def send(reply):
        sent.append(reply)

    async def run():
        outlet = SimpleNamespace(send=send)
        first = asyncio.create_task(dispatch.handle_message(asked, outlet))
        assert await asyncio.to_thread(writing.wait, 30)
        second = asyncio.create_task(dispatch.handle_message(later, outlet))
        await asyncio.wait([second], timeout=30 if later.opening else 0.01)
        may_finish.set()
        await asyncio.gather(first, second)

    model_server.reply = write
    asyncio.run(run())
    assert len(sent) == (how == "elsewhere")


def test_a_model_can_reject_the_answer_but_adds_no_word_to_it(
    help, answered, model_server, monkeypatch
):
    quoted = f"{automatic.HEADING}\n\n> **Ada:** {ANSWER}"

    def ask(written):
        model_server.reply = written
        return help.post(help.di, AGAIN).reply

    assert ask("Do not choose Forgot in the portal.").text == quoted
    assert ask("Reinstall the firmware of the router and modem.").text == quoted
    assert ask("NONE.") is None
    assert ask("See https://made-up.example/reset").text == quoted
    monkeypatch.setattr(automatic, "MODEL_SECONDS", 0)
    stall = model_server.stall()
    assert ask("Too late.").text == quoted
    stall.release()
    monkeypatch.setenv("OPENAI_BASE_URL", "not an address")
    assert ask("Never asked.").text == quoted


def test_unhelpful_counts_against_the_answer_until_a_better_one_is_given(help, answered):
    asked = help.post(help.cy, AGAIN)
    assert press(help, help.di, asked.reply, "Unhelpful").problem == "forbidden"
    assert not press(help, help.di, asked.reply, "Helpful").problem
    assert "counts against" in press(help, help.cy, asked.reply, "Unhelpful").text
    assert help.post(help.di, AGAIN).reply is None
    help.post(help.bo, "Run vpnctl reset in a terminal.", asked)
    assert "vpnctl" in help.post(help.ada, AGAIN).reply.text


def test_moderators_see_counts_feedback_and_what_has_no_answer(help, answered):
    press(help, help.cy, help.post(help.cy, AGAIN).reply, "Helpful")
    for person in (help.bo, help.cy, help.di):
        last = help.post(person, "Where is the *staging* dashboard?")
    help.post(help.bo, "Which printer takes A3 paper?")
    asked_for = help.di.say("When does the kitchen open?", help.place, trigger=Trigger.MENTION)
    for label in ("Helpful", "Unhelpful"):  # A person has one verdict.
        marked = press(help, help.bo, asked_for, label)
    assert (marked.private, marked.keeps_buttons) == (True, True)
    view = help.ada.command("answers", help.place)
    assert view.private
    for wanted in [
        "1 of 6 questions got an automatic answer",
        "automatic answers: 1 helpful, 0 unhelpful",
        "asked for: 0 helpful, 1 unhelpful",
        "3 times: “Where is the \\*staging\\* dashboard?”",
        "“When does the kitchen open?”",
    ]:
        assert wanted in view.text
    assert "printer" not in view.text
    help.post(help.ada, "It is at grafana.example", last)
    assert "staging" not in help.ada.command("answers", help.place).text


def test_feedback_is_only_for_a_reply_of_this_channel(help, team):
    assert help.bo.say("What is my name?").buttons == ()
    reply = help.bo.say("What is new?", help.place, trigger=Trigger.MENTION)
    elsewhere = team.channel("random", help.bo)
    assert help.bo.command(reply.buttons[0].command, elsewhere).problem == "not_found"
    for line in ("feedback", "feedback great", "feedback helpful", "feedback helpful 123"):
        assert help.bo.command(line, help.place).problem
    assert not help.bo.command(reply.buttons[0].command, help.place).problem


def test_pausing_deleting_and_erasing_reach_it(help, answered, home):
    help.ada.command("pause")
    assert help.post(help.di, AGAIN).reply is None
    help.ada.command("resume")
    press(help, help.cy, help.post(help.cy, AGAIN).reply, "Helpful")
    edits.apply_deletion("slack", answered.id)
    assert on_disk(home / "memory", "choose Forgot") == []
    assert help.post(help.ada, AGAIN).reply is None
    cy = help.cy.identity
    erasure.erase_person(cy, cy.person)
    assert not Feedback.objects.exists()
    assert not HeardQuestion.objects.filter(identity=cy.id).exists()


def test_the_channels_page_has_the_switch_and_shows_the_report_to_moderators(help, client):
    for person in (help.bo, help.cy):
        help.post(person, "Where is the <b>staging</b> dashboard?")
    address = reverse("channel", args=[channels.get_space(help.place).path])
    client.force_login(help.bo.identity.person)
    assert "Questions and feedback" not in client.get(address).text
    client.force_login(help.ada.identity.person)
    page = client.get(address).text
    assert "0 of 2 questions" in page
    assert '&lt;b&gt;staging&lt;/b&gt; dashboard?</a><p class="meta"><span>2 times' in page
    client.post(html.unescape(re.search(r'hx-post="([^"]*name=answers[^"]*)"', page)[1]))
    assert not channels.is_answering(help.place)
