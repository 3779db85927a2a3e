"""The switch for automatic answers, the moderators' view of them, and feedback on any answer."""

from dataclasses import replace

from bot.access import channels, rights
from bot.actions import answer_report, feedback
from bot.actions.feedback import Verdict
from bot.assistant.scheduled import retractions
from bot.chat.commands.request import Command, Request, reply_not_listening, reply_privately
from bot.core import markup
from bot.errors import ErrorCode, Refused
from bot.events import Reply
from bot.models import Channel


def switch(request: Request) -> Reply:
    if request.place.private:
        raise Refused(ErrorCode.INVALID, "Use that in the channel where I should answer.")
    if (words := request.words.lower()) not in {"", "on", "off"}:
        raise Refused(ErrorCode.INVALID, "Say answers on, or answers off.")
    channel = channels.register(request.place)
    rights.require_manager(request.identity, channel.space)
    if not words:
        return reply_privately(*_describe(request, channel))
    found = Channel.objects.filter(pk=channel.pk)
    if words == "off":
        found.update(answering=False)
        return Reply("Automatic answers are off here. I speak only when I am called on.")
    if not found.filter(listening=True).update(answering=True):
        return reply_not_listening(request)
    return Reply(
        "A moderator has switched automatic answers on. When a question here has been answered "
        "before, where all who read this channel can see it, I reply in its thread with that "
        "answer. Otherwise I say nothing. If one doesn't help, the asker or a moderator can mark "
        "it unhelpful, which removes it."
    )


def give_feedback(request: Request) -> Reply:
    """Count the press of a Helpful or Unhelpful button."""
    if request.place.private:
        raise Refused(ErrorCode.INVALID, "Use that in the channel where I answered.")
    word, _, reply = request.words.partition(" ")
    if word not in set(Verdict) or not reply:
        raise Refused(ErrorCode.INVALID, "Use the buttons under my answer.")
    space, verdict = channels.get_space(request.place), Verdict(word)
    heard = feedback.give(request.identity, space, reply, verdict)
    text = f"Thanks. That answer is counted as {verdict}, and moderators don't see who said so."
    if heard and verdict == Verdict.UNHELPFUL:
        text = "Thanks. That counts against the earlier answer."
        if retractions.request(request.identity, space, request.place, heard.thread, reply):
            text += " I am removing my reply."
    return replace(reply_privately(text), keeps_buttons=True)


def _describe(request: Request, channel: Channel) -> list[str]:
    report = answer_report.build(channel, request.reach)
    state, other = ("on", "off") if channel.answering else ("off", "on")
    usage = request.format_command(f"answers {other}")
    lines = [f"Automatic answers are {state} here. {usage} switches them {other}.", *report.summary]
    if report.unanswered:
        lines += ["", "**Asked more than once, with no answer**"]
        lines += (f"- {n} times: {markup.format_quotation(each)}" for each, n in report.unanswered)
    if report.unhelpful:
        lines += ["", "**Questions whose answer was marked unhelpful**"]
        lines += (f"- {markup.format_quotation(each)}" for each in report.unhelpful)
    return lines


COMMANDS = [
    Command(
        "answers",
        "Answer repeated questions here, or see how it goes (moderators)",
        switch,
        "on or off",
    ),
    Command("feedback", "Mark an answer helpful or unhelpful", give_feedback, listed=False),
]
