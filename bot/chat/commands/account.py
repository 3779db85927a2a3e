"""The commands about a person's own account."""

import re
from tempfile import TemporaryFile

from django.conf import settings

from bot.access import people, tokens
from bot.actions import exports
from bot.chat.commands.request import CONFIRM, Command, Request, reply_privately
from bot.core import markup
from bot.core.markup import format_count
from bot.errors import ErrorCode, Refused
from bot.events import LOCAL, Attachment, Reply
from bot.models import CodePurpose

MAX_FILE_BYTES = 9 * 2**20  # Discord takes 10 MB.
ONLY_LOCAL = (
    "This link works only on the machine that runs me. To open the site from elsewhere, the "
    "operator must make it reachable and set ROSEMARY_URL to its address."
)


def link(request: Request) -> Reply:
    words = re.sub(r"[`\s]", "", request.words).lower()
    confirmed, words = words.endswith(CONFIRM), words.removesuffix(CONFIRM)
    if words == "off":
        return _unlink(request, confirmed)
    if request.words:
        return _redeem(request, words, confirmed)
    code = tokens.issue_link_code(request.identity.person)
    return reply_privately(
        f"From your other account, send me {request.format_command(f'link {code}')} in private "
        f"within {_get_minutes(CodePurpose.LINK)} minutes.",
        "Show the code to nobody: whoever uses it shares your private memory.",
    )


def _unlink(request: Request, confirmed: bool) -> Reply:
    person = request.identity.person
    losses = markup.escape(people.describe_unlinking(person))
    if person.has_password and not confirmed and people.list_linked(request.identity)[1:]:
        return reply_privately(
            f"You are still linked. Unlinking removes {losses}.",
            f"To go ahead, send {request.format_command(f'link off {CONFIRM}')}",
        )
    people.unlink(request.identity)
    return reply_privately(
        "This account is on its own again, with what you said through it.",
        *([f"That removed {losses}."] if losses else []),
    )


def _warn_of_lost_password(request: Request, code: str) -> Reply | None:
    found, person = tokens.find_code(CodePurpose.LINK, code), request.identity.person
    if found is None or found.person == person:
        return None
    kept, dropped = people.order_for_linking(person, found.person)
    if not dropped.has_password:
        return None
    names = (markup.escape(str(each.username)) for each in (kept, dropped))
    return reply_privately(
        "Nothing is linked yet. Both accounts have a password, and linked accounts share one: "
        "you would sign in as “{}”, and the login “{}” would be removed.".format(*names),
        f"To go ahead, send {request.format_command(f'link {code.upper()} {CONFIRM}')}",
    )


def _redeem(request: Request, code: str, confirmed: bool) -> Reply:
    if not (confirmed or request.aloud) and (warning := _warn_of_lost_password(request, code)):
        return warning
    other = tokens.redeem(CodePurpose.LINK, code)
    if request.aloud:
        raise Refused(
            ErrorCode.INVALID, "Others could see that code, so it is void. Ask for a new one."
        )
    if other is None:
        raise Refused(ErrorCode.INVALID, "That code is wrong, used or expired. Ask for a new one.")
    people.link(request.identity.person, other)
    names = (f"{each.name} ({each.platform})" for each in people.list_linked(request.identity))
    return reply_privately(
        f"Linked. These accounts now share one private memory: "
        f"{markup.format_excerpt(', '.join(names))}.",
        f"If one of them is not yours, send {request.format_command('link off')} at once.",
    )


def sign_in(request: Request) -> Reply:
    address = tokens.issue_sign_in_link(request.identity.person)
    return reply_privately(
        f"This signs you in once, within {_get_minutes(CodePurpose.SIGN_IN)} minutes: {address}",
        notes=[ONLY_LOCAL] if tokens.is_site_local() else [],
    )


def export(request: Request) -> Reply:
    elsewhere = "Get it from the site, or with `rosemary export` on the machine that runs me."
    if request.place.platform == LOCAL:
        return reply_privately(f"Your export is a ZIP, which I can't send here. {elsewhere}")
    with TemporaryFile(dir=settings.HOME) as packed:
        count = exports.write(request.identity, packed, request.place.platform)
        if (size := packed.tell()) > MAX_FILE_BYTES:
            sign_in = f"{request.format_command('web')} signs you in."
            return reply_privately(f"Your export is too large to send here. {elsewhere} {sign_in}")
        packed.seek(0)
        data = packed.read()
    files = format_count(count, "file")
    text = (
        "Your export holds your private memory, and your part in the channels that you can read, "
        f"as Markdown in {files}."
    )
    return Reply(text, private=True, file=Attachment(exports.make_file_name(), size, lambda: data))


def pause(request: Request) -> Reply:
    people.set_paused(request.identity, True)
    return reply_privately(
        f"Paused. I'll still answer, but store nothing you say "
        f"until {request.format_command('resume')}. "
        "What I already have stays."
    )


def resume(request: Request) -> Reply:
    people.set_paused(request.identity, False)
    return reply_privately("Resumed. I'll remember what you say to me from now on.")


def _get_minutes(purpose: CodePurpose) -> int:
    return tokens.LIFETIMES[purpose].seconds // 60


COMMANDS = [
    Command("link", "Join your accounts by a code, or part them with off", link, "code"),
    Command("web", "Get a link that signs you in to the site", sign_in, protective=True),
    Command(
        "export", "Get your memory and your channel messages as a ZIP", export, protective=True
    ),
    Command("pause", "Stop storing what you say", pause, protective=True),
    Command("resume", "Start storing again", resume),
]
