"""The commands for a channel's moderators."""

from bot.access import channels, platforms, rights
from bot.chat.commands.request import Command, Request
from bot.errors import ErrorCode, Refused
from bot.events import Reply


def listen(request: Request) -> Reply:
    if request.place.private:
        raise Refused(ErrorCode.INVALID, "Use that in the channel that I should listen to.")
    if request.words.lower() not in {"", "on", "off"}:
        raise Refused(ErrorCode.INVALID, "Say listen on, or listen off.")
    channel = channels.register(request.place)
    rights.require_manager(request.identity, channel.space)
    channel.listening = request.words.lower() != "off"
    if channel.listening and (problem := platforms.find_listen_problem(request.place.platform)):
        return Reply(problem, private=True, problem=ErrorCode.UNAVAILABLE)
    channel.save(update_fields=["listening"])
    if not channel.listening:
        return Reply("I have stopped listening here, and store only what is addressed to me.")
    return Reply(
        "A moderator has asked me to listen here. From now on I store every message in this "
        "channel and its public threads, and recall it only for people who can read it here. "
        f"{request.format_command('pause')} keeps all of your messages out."
    )


COMMANDS = [
    Command("listen", "Store all that is said in this channel (moderators)", listen, "on or off")
]
