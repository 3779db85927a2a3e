"""The commands for a channel's moderators. The site's switches give them too."""

from django.utils import timezone

from bot.access import channels, people, platforms, rights
from bot.actions.backfill import control, learning
from bot.assistant.context import Answer
from bot.assistant.scheduled import outbox
from bot.assistant.times import time_parser
from bot.chat import notices
from bot.chat.commands import answers
from bot.chat.commands.request import Command, Request, reply_not_listening, reply_privately
from bot.core import markup, sql
from bot.errors import ErrorCode, Refused
from bot.events import Reply
from bot.models import Backfill, Channel, Identity

BACKFILL_WORDS = "30 days|all|stop|undo|learn"

_fetch_untold = sql.prepare(lambda _: Backfill.objects.filter(untold=True)[:1])


def listen(request: Request) -> Reply:
    if request.place.private:
        raise Refused(ErrorCode.INVALID, "Use that in the channel that I should listen to.")
    if request.words.lower() not in {"", "on", "off"}:
        raise Refused(ErrorCode.INVALID, "Say listen on, or listen off.")
    channel = _get_managed(request)
    listening = request.words.lower() != "off"
    if listening and (problem := platforms.find_listen_problem(request.place.platform)):
        return Reply(problem, private=True, problem=ErrorCode.UNAVAILABLE)
    control.set_listening(channel, listening)
    if not listening:
        return Reply("I have stopped listening here, and store only what is addressed to me.")
    return Reply(
        "A moderator has asked me to listen here. From now on I store every message in this "
        "channel and its public threads, and recall it only for people who can read it here. "
        f"{request.format_command('pause')} keeps all of your messages out.\n"
        "A moderator can have me read its past too, with "
        f"{request.format_command('backfill 30 days')} or {request.format_command('backfill all')}."
    )


def backfill(request: Request) -> Reply:
    if request.place.private:
        raise Refused(ErrorCode.INVALID, "Use that in the channel whose past I should read.")
    channel, words = _get_managed(request), request.words.lower()
    if not words:
        lines = control.list_lines(channel) or ["No backfill has been started here."]
        lines += learning.list_lines(channel)
        usage = request.format_command(f"backfill {BACKFILL_WORDS}")
        return reply_privately(*map(markup.escape, lines), f"To control it: {usage}")
    if words == "stop":
        return _stop(request, channel)
    if words.split()[0] == "learn":
        return _learn(request, channel, words.split()[1:] == ["yes"])
    if words == "undo":
        if not control.undo(channel, request.identity):
            raise Refused(ErrorCode.INVALID, "There is no backfill to undo here.")
        return Reply(
            "A moderator has undone the backfill, so I am removing what it stored. What I heard "
            "myself, or was given in an import, stays."
        )
    return _start(request, channel, words)


def give_from_site(identity: Identity, channel: Channel, name: str, words: str) -> None:
    """Carry out one of these commands, and announce it in the channel."""
    answer = {command.name: command.answer for command in [*COMMANDS, *answers.COMMANDS]}[name]
    reply = answer(Request(identity, channel.place, words))
    if reply.problem:
        raise notices.explain_reply(reply)
    if not reply.private:
        announce(identity, channel, reply.text)


def announce_ended(platform: str) -> None:
    """Say in its channel how each backfill ended."""
    if not _fetch_untold():
        return
    untold = Backfill.objects.filter(channel__platform=platform, untold=True)
    for each in untold.select_related("channel", "identity"):
        if each.identity:
            text = markup.escape(control.describe(each))
            announce(each.identity, each.channel, text, f"{each.id} {each.until} {each.state}")
        untold.filter(pk=each.pk, state=each.state).update(untold=False)


def _start(request: Request, channel: Channel, words: str) -> Reply:
    period = time_parser.parse_period(words)
    if not period and words != "all":
        raise Refused(ErrorCode.INVALID, "Say backfill 30 days, all, stop, undo or learn.")
    if not channel.listening:
        return reply_not_listening(request)
    if problem := platforms.find_listen_problem(request.place.platform):
        return Reply(problem, private=True, problem=ErrorCode.UNAVAILABLE)
    since = timezone.now() - period if period else None
    control.start(channel, request.identity, since)
    span = f"since {since:%Y-%m-%d}" if since else "from its beginning"
    return Reply(
        f"A moderator has asked me to read this channel's past, {span}, with its public threads. "
        "I store those messages, and recall them only for people who can read them here. "
        f"People who have used {request.format_command('pause')} are left out. "
        f"{request.format_command('backfill')} shows a moderator the progress, and "
        f"{request.format_command('backfill stop')} stops it."
    )


def _learn(request: Request, channel: Channel, agreed: bool) -> Reply:
    cost = learning.estimate(channel)
    if not cost.calls:
        return reply_privately(learning.NOTHING)
    if not agreed:
        how = f"To go ahead: {request.format_command('backfill learn yes')}"
        return reply_privately(learning.describe(cost), how)
    learning.begin(channel)
    return Reply(
        "A moderator has asked me to learn facts and the team's record from this channel's past. "
        f"{learning.describe(cost)} {request.format_command('backfill stop')} stops it."
    )


def _stop(request: Request, channel: Channel) -> Reply:
    if learning.stop(channel):
        return Reply("A moderator has stopped my learning from the past. What I learned stays.")
    if not control.stop(channel):
        raise Refused(ErrorCode.INVALID, "No backfill is running here.")
    return Reply(
        "A moderator has stopped the backfill. What I have read stays, unless they use "
        f"{request.format_command('backfill undo')}."
    )


def _get_managed(request: Request) -> Channel:
    channel = channels.register(request.place)
    rights.require_manager(request.identity, channel.space)
    return channel


def announce(identity: Identity, channel: Channel, text: str, once: str = "") -> None:
    there = (each for each in people.list_linked(identity) if each.platform == channel.platform)
    outbox.enqueue(next(there, identity), channel.space, channel.place, Answer(text), once)


COMMANDS = [
    Command("listen", "Store all that is said in this channel (moderators)", listen, "on or off"),
    Command("backfill", "Read this channel's past (moderators)", backfill, "period"),
]
