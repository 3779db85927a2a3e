"""`/memory` and its subcommands, written once for every surface."""

import re
from collections.abc import Sequence

from bot.access import admission, people
from bot.access.limits import RequestKind
from bot.assistant.times import time_parser
from bot.chat import notices
from bot.chat.commands import (
    account,
    answers,
    catchup,
    channel,
    confirm,
    decisions,
    instructions,
    reading,
    reminders,
    time_zone,
    workflows,
    writing,
)
from bot.chat.commands.request import CONFIRM, Command, Request, reply_privately
from bot.core import markup, options
from bot.errors import EXPECTED, ErrorCode, Refused
from bot.events import Incoming, Place, Reply, Speaker
from bot.models import Identity

_CALLED = re.compile(r"\s*(/?)memory(?:\s+(\S+)\s*(.*))?\s*", re.IGNORECASE | re.DOTALL)
_ONE_WORD = {"code", "confirmation", "on or off"}
_CODE = re.compile(r"\b\w{4}-\s*\w{4}-\s*\w{4}\b")  # It must not be stored as ordinary talk.
_REMINDERS = re.compile(
    r"\s*(?:(?:what are|list|show(?: me)?|cancel) my reminders?|what reminders do I have)\W*", re.I
)
_TIME_ZONE = re.compile(r"\s*what(?:['’]?s| is) my time ?zone\W*", re.IGNORECASE)
# The list has a button for each, which is safer than guessing the one that is meant.
_STOPPING = re.compile(
    r"\s*(?:please )?(?:stop reminding me|(?:stop|turn off|(?:cancel|list|show)(?=.*digest))"
    r"(?: posting| sending)?"
    r" (?:the |my |this |these |that )?(?:(?:#\S+|daily|weekly|team) ){0,2}(?:digest|reminder)s?"
    r"(?: here| of #\S+)?)\W*",
    re.IGNORECASE,
)


def _show_help(request: Request) -> Reply:
    lines = (
        f"- {request.format_command(_format_usage(command))}: {markup.escape(command.summary)}"
        for command in LISTED.values()
    )
    policy = markup.check_link(options.get().privacy_url)
    ending = ["", f"[Privacy policy]({policy})"] if policy else []
    return reply_privately(
        "Talk to me and I'll remember it. To manage what I know:", *lines, *ending
    )


COMMANDS = {
    command.name: command
    for command in (
        *reading.COMMANDS,
        *writing.COMMANDS,
        *workflows.COMMANDS,
        *reminders.COMMANDS,
        *time_zone.COMMANDS,
        *catchup.COMMANDS,
        *decisions.COMMANDS,
        *confirm.COMMANDS,
        *channel.COMMANDS,
        *answers.COMMANDS,
        *instructions.COMMANDS,
        *account.COMMANDS,
        Command("help", "List these commands", _show_help, protective=True),
    )
}
# Discord allows 25, and with more the bot can't start.
LISTED = {name: command for name, command in COMMANDS.items() if command.listed}


def parse_spoken(text: str) -> str | None:
    """Return the command in a message such as "memory search keys", or None for ordinary talk."""
    if _REMINDERS.fullmatch(text) or _STOPPING.fullmatch(text[:200]):
        return "remind"
    if _TIME_ZONE.fullmatch(text):
        return "timezone"
    if not (match := _CALLED.fullmatch(text)):
        return None
    slash, name, words = match[1], (match[2] or "").lower().removesuffix(":"), match[3] or ""
    command = LISTED.get(name)
    if slash or (command and _fits(command, words)):
        return f"{name} {words}".strip()
    return None


def _fits(command: Command, words: str) -> bool:
    """Tell whether the words suit the command. "Memory new laptops come with" is a sentence."""
    if command.name == "backfill":
        is_short = len(words.lower().removeprefix("learn ").split()) <= 1
        return is_short or time_parser.parse_period(words) is not None
    if command.name in {"link", "erase"}:
        words = words.lower().removesuffix(CONFIRM)
    if command.name == "timezone":
        return len(words.split()) <= 4
    if command.argument in _ONE_WORD:
        return len(words.split()) <= 1 or bool(_CODE.search(words))
    return bool(command.argument or not words)


def run(speaker: Speaker, place: Place, line: str, mentioned: Sequence[Speaker] = ()) -> Reply:
    """Admit and carry out a slash command. Whatever goes wrong is put in the reply."""
    try:
        return execute(admit(speaker, place, line), place, line, mentioned=mentioned)
    except Exception as error:
        return notices.make_failure_reply(error)


def admit(speaker: Speaker, place: Place, line: str) -> Identity:
    command, _ = _split(line)
    protective = command is not None and command.protective
    return admission.admit(speaker, place, RequestKind.COMMAND, protective=protective)


def execute(
    identity: Identity,
    place: Place,
    line: str,
    message: Incoming | None = None,
    mentioned: Sequence[Speaker] = (),
) -> Reply:
    """Carry out an admitted subcommand. `message` held it, unless it was a slash command."""
    command, words = _split(line)
    mentioned = message.mentioned if message else mentioned
    reply = _answer(command, Request(identity, place, words, message, mentioned))
    return notices.add_first_contact(reply, identity, place)


def suggest(speaker: Speaker, place: Place, name: str, typed: str) -> dict[str, str]:
    """Return ways to finish what someone types after a subcommand, by label, for them alone."""
    choices = COMMANDS[name].choices
    if not (choices and people.find(speaker)):
        return {}
    try:
        identity = admission.admit(speaker, place, RequestKind.REQUEST)
        found = choices(Request(identity, place, typed))
    except EXPECTED:
        return {}
    return {label: words for label, words in found.items() if typed.casefold() in label.casefold()}


def _split(line: str) -> tuple[Command | None, str]:
    name, words = [*line.split(maxsplit=1), "", ""][:2]
    return COMMANDS.get(name.lower().removesuffix(":") or "help"), words.strip()


def _answer(command: Command | None, request: Request) -> Reply:
    if command is None:
        raise Refused(
            ErrorCode.INVALID, f"There is no such command. Try one of: {', '.join(LISTED)}."
        )
    if command.required and not request.words:
        usage = request.format_command(_format_usage(command))
        return Reply(f"Use it like this: {usage}", private=True, problem=ErrorCode.INVALID)
    return command.answer(request)


def _format_usage(command: Command) -> str:
    if not command.argument:
        return command.name
    argument = command.argument.upper()
    return f"{command.name} {argument if command.required else f'[{argument}]'}"
