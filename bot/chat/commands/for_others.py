"""The words of `remind` and `catchup` that concern other people: setting, listing and refusing."""

import re
from dataclasses import replace

from bot.access import mutes, people, rights
from bot.assistant.context import AnswerContext
from bot.assistant.for_others import schedules, to_channels, to_people
from bot.assistant.for_others.wording import DigestRequest, ReminderRequest
from bot.assistant.scheduled import reminders
from bot.chat import notices
from bot.chat.commands.request import Request, reply_privately
from bot.core import markup
from bot.events import Reply

_SWITCH = re.compile(r"(?P<on>on)|off(?: (?P<sender>(?:slack|discord)-[\w-]{1,90}))?", re.I | re.A)


def schedule(request: Request, wanted: ReminderRequest | DigestRequest) -> Reply:
    context = AnswerContext.build(request.identity, request.place)
    answer = schedules.add(context, wanted)
    reply = replace(context.make_reply(answer), private=answer.private or not request.aloud)
    return notices.add_redaction_note(reply, request.words)


def switch(request: Request) -> Reply | None:
    """Refuse or allow other people's reminders. Return None if the words ask for neither."""
    if not (match := _SWITCH.fullmatch(request.words)):
        return None
    if match["on"]:
        mutes.unmute_all(request.identity)
        return reply_privately("Other people can send you reminders again.")
    to_people.refuse(request.identity, match["sender"] or mutes.EVERYONE)
    whom = "that person" if match["sender"] else "other people"
    undo = request.format_command("remind on")
    return reply_privately(f"You will get no more reminders from {whom}. {undo} undoes that.")


def describe_standing(request: Request) -> list[str]:
    """Return lines on what others have set for them, and for a channel that they moderate."""
    return [
        *_describe_received(request),
        *([] if request.place.private else _describe_posts(request)),
    ]


def _describe_received(request: Request) -> list[str]:
    lines, muted = [], mutes.list_muted(request.identity)
    zone = people.get_preferences(request.identity).timezone
    coming = to_people.list_repeating(request.identity)
    if coming := [
        each for each in coming if not mutes.is_muted(request.identity.id, each.identity)
    ]:
        lines += ["", "**Set for you by others**"]
        for each in coming:
            sender, when = markup.format_excerpt(each.identity.name, 80), reminders.get_when(each)
            lines.append(f"- From {sender}, {when.describe(zone)} `{each.id}`")
        one, every = map(request.format_command, ("remind cancel ID", "remind off"))
        lines += ["", f"{one} stops one, and {every} all of them."]
    if muted:
        some = markup.format_count(len(muted), "person", "people")
        whom = "other people" if mutes.EVERYONE in muted else some
        undo = request.format_command("remind on")
        lines += ["", f"You take no reminders from {whom}. {undo} undoes that."]
    return lines


def _describe_posts(request: Request) -> list[str]:
    lines = []
    here = AnswerContext.build(request.identity, request.place)
    waiting = [
        (each, content)
        for each, content in to_channels.list_waiting(here)
        if each.identity_id not in here.speakers and content.audience <= request.reach.spaces
    ]
    if waiting and rights.manages(request.identity, here.home):
        lines += ["", "**Set by others for this channel**"]
        for each, content in waiting:
            when = reminders.get_when(each)
            lines.append(
                f"- “{markup.format_excerpt(content.text, 150)}”, by "
                f"{markup.format_excerpt(each.identity.name, 80)}, "
                f"{when.describe(here.preferences.timezone)} `{each.id}`"
            )
    return lines
