"""The command that sets, lists and cancels reminders."""

import re
from dataclasses import replace

from bot.assistant.context import AnswerContext
from bot.assistant.for_others import schedules, wording
from bot.assistant.scheduled import reminders
from bot.assistant.scheduled.reminders import Reminder
from bot.chat import notices
from bot.chat.commands import for_others
from bot.chat.commands.request import Command, Request, reply_in_context, reply_privately
from bot.core import markup
from bot.events import Button, Reply

BUTTONS = 5  # A row of them.


def remind(request: Request) -> Reply:
    context = request.make_private_context()
    if request.words.lower() in {"", "list"}:
        found = reminders.list_reminders(request.identity, request.reach)
        standing = for_others.describe_standing(request)
        if not found:
            return reply_privately(
                f"You have no reminders. Try {request.format_command('remind in 1 hour to rest')}.",
                *standing,
            )
        numbered = list(enumerate(found, 1))
        lines = (f"{n}. {_describe(each, context)} `{each.id}`" for n, each in numbered)
        reply = reply_privately(
            *lines, *standing, "", f"To cancel one: {request.format_command('remind cancel ID')}"
        )
        buttons = (Button(f"Cancel {n}", f"remind cancel {r.id}") for n, r in numbered[:BUTTONS])
        return replace(reply, buttons=tuple(buttons))
    if cancelling := re.fullmatch(r"(?i)(?:cancel|delete)\s+`?(\w+)`?", request.words):
        schedules.cancel(request.identity, cancelling[1])
        return reply_privately("Cancelled.")
    if switched := for_others.switch(request):
        return switched
    if wanted := wording.parse_remind_command(request.words, request.mentioned, context.get_time()):
        return for_others.schedule(request, wanted)
    answer = reminders.remind(context, *reminders.parse(context, request.words))
    return notices.add_redaction_note(reply_in_context(context, answer), request.words)


def _describe(reminder: Reminder, context: AnswerContext) -> str:
    what = f"“{markup.format_excerpt(reminder.text, 150)}”"
    where = f" in {markup.escape(reminder.where)}" if reminder.where else ""
    when = reminder.when.describe(context.preferences.timezone)
    whom = f" for {markup.format_excerpt(reminder.where, 80)}" if reminder.where else ""
    return f"Run {what}{where}, {when}" if reminder.runs else f"{what}{whom}, {when}"


def _suggest(request: Request) -> dict[str, str]:
    found = reminders.list_reminders(request.identity, request.reach)
    return {f"cancel {each.text}": f"cancel {each.id}" for each in found}


COMMANDS = [
    Command(
        "remind",
        "Remind yourself, @someone or the team; list yours, or cancel one",
        remind,
        "when and what",
        choices=_suggest,
    )
]
