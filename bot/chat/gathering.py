"""What a turn is given besides memory: its files, its quotes and the conversation around it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.access import audience, channels, platforms
from bot.actions import attachments, live_reading
from bot.actions.live_reading import Reading
from bot.assistant.context import Answer, AnswerContext, quote_json
from bot.chat import live
from bot.chat.live import Seen
from bot.core import options
from bot.events import LOCAL, Incoming, Trigger
from memory import Item
from memory.context.turn import Turn
from memory.documents import library, splitting
from memory.formats import quotes
from memory.formats.items import LIVE
from memory.kinds import ItemKind
from memory.model import ModelError
from memory.model.tokens import clip


@dataclass(frozen=True)
class Gathered:
    context: AnswerContext
    seen: Seen


def look_around(
    context: AnswerContext, incoming: Incoming, pointed_at: Incoming | None = None
) -> Gathered:
    """Read the live conversation. A linked channel that may be drawn on joins the reach."""
    reading = Reading()
    has_platform = pointed_at or incoming.place.platform != LOCAL
    if has_platform and options.get().live_context and _has_model(context):
        reading = _read(context, incoming, pointed_at)
    if any(channels.get_space(m.place) not in context.reach.spaces for m in reading.linked):
        for message in reading.linked:
            channels.register(message.place)
        reach = audience.get_reach(context.identity, context.place)
        reading.linked = [m for m in reading.linked if channels.get_space(m.place) in reach.spaces]
        context = replace(context, reach=reach)
    return Gathered(context, live.gather(context, incoming, reading, pointed_at))


def add_to_turn(
    turn: Turn, gathered: Gathered, incoming: Incoming, own: attachments.Posted | None = None
) -> Turn:
    context, seen = gathered.context, gathered.seen
    files = [*(own.parts if own else ()), *_split_quotes(context, incoming), *seen.files]
    return replace(
        turn,
        live=seen.live,
        files=list({part.citation: part for part in files}.values()),
        images=[*(own.images if own else ()), *seen.images],
        remarks=[*turn.remarks, *_describe_place(context, seen)],
    )


def points_at_something(incoming: Incoming) -> bool:
    """Tell whether a mention with no words replies to a message, or stands in a thread."""
    thread = incoming.place.thread
    if incoming.trigger != Trigger.MENTION or not options.get().live_context:
        return False
    if incoming.reply_to:
        return True
    return bool(thread) and not incoming.id.endswith(thread)


def drop_own_quotes(answer: Answer) -> Answer:
    """Leave the message's own quotes out of what its answer cites, as they are the question's."""

    def drop(items: Sequence[Item]) -> tuple[Item, ...]:
        return tuple(item for item in items if item.details.get(library.DOCUMENT) != LIVE)

    return replace(
        answer,
        sources=drop(answer.sources),
        used=drop(answer.used),
        shown=drop(answer.shown),
        recalled=drop(answer.recalled),
    )


def _has_model(context: AnswerContext) -> bool:
    with suppress(ModelError):
        return context.get_model() is not None
    return False


def _read(context: AnswerContext, incoming: Incoming, pointed_at: Incoming | None) -> Reading:
    if pointed_at is None:
        place = incoming.place
        around = not place.private or bool(incoming.reply_to or place.thread)
        return live_reading.read(context.identity, incoming, around)
    # Whoever can point at one message may still be barred from the channel's history.
    if pointed_at.place.private or not audience.may_draw_on(
        context.identity, context.place, pointed_at.place
    ):
        return Reading()
    return live_reading.read(context.identity, replace(pointed_at, text=""), around=True)


def _split_quotes(context: AnswerContext, incoming: Incoming) -> Sequence[Item]:
    """Return what the message forwards or embeds, to be read as a file is."""
    text = quotes.compose("", incoming.quotes)[0]
    name, details = "Sent with this message", {library.DOCUMENT: LIVE}
    return [
        Item(f"{LIVE}{number}", ItemKind.DOCUMENT, context.home, part.text, name, details=details)
        for number, part in enumerate(splitting.split_section("", text))
    ]


def _describe_place(context: AnswerContext, seen: Seen) -> list[str]:
    place = context.place
    if place.private or place.platform == LOCAL:
        return []
    name = quote_json(clip(channels.format_name(place.name), 30))
    topic = f", whose topic is {quote_json(clip(seen.live.topic, 60))}" if seen.live.topic else ""
    command = platforms.get_command_name(place.platform)
    if channels.is_listening(place):
        return [f"You are in {name}{topic}. You listen here, and remember all that is said."]
    return [
        f"You are in {name}{topic}. Here you remember only what is said to you, until a moderator "
        f"types `{command} listen on`."
    ]
