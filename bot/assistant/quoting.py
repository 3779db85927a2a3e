"""Answering with no model, by quoting memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.access import channels, platforms
from bot.assistant import excerpts, spoken_edits
from bot.assistant.context import Answer, AnswerContext, get_audience
from bot.assistant.tools.base import ActionKind
from bot.core import markup, services
from memory import Hit, Item
from memory.context import period
from memory.context.turn import Turn
from memory.kinds import ItemKind
from memory.search import conversations, filters, ranking
from memory.search.asking import ends_in_question, is_question
from memory.search.query import Query
from memory.spaces import entries
from memory.upkeep import derivation

NO_MODEL = "No model is set, so I can only quote what I find."
NOTHING_USABLE = "The model gave nothing usable, so I quote what I found."
SEARCHED = 20
QUOTED = 3
CONVERSATIONS = 2  # Of those quoted. A later one may have reversed the first.
MARGIN = 3.0  # How far below the best score a further conversation may be.
ROOM = 1500  # Characters. With the sources under it, that is one message on Discord.
FURTHER_ROOM = 450


@dataclass(frozen=True)
class _Found:
    """A match, alone or with the rest of its conversation."""

    hit: Hit
    said: Sequence[Item]
    is_whole: bool = True


def answer(context: AnswerContext, turn: Turn, may_act: bool) -> Answer:
    """Answer as far as rules can: remember, forget, take note or quote."""
    if may_act and (done := spoken_edits.carry_out(context, turn)):
        return done
    if may_act and not context.asked and not _asks(turn):
        return Answer("All right.", quoted=True)  # They have paused, so nothing was noted.
    return quote_memory(context, turn)


def quote_memory(context: AnswerContext, turn: Turn) -> Answer:
    """Quote what answers a question. Words that aren't stored, as on the search page, are one."""
    # Routing takes "deep:" off the words that follow it.
    if context.asked and context.asked.own_text == turn.text and not _asks(turn):
        return Answer("Noted.", quoted=True)
    text = turn.search or turn.text
    query = Query(
        text, SEARCHED, skip={turn.id}, asker=turn.asker, timezone=turn.timezone, within=turn.within
    )
    with context.glance.renew():
        return _quote(context, turn, ranking.search(services.get_catalog(), turn.readable, query))


def quote_period(context: AnswerContext, turn: Turn, wanted: Query) -> Answer:
    """Quote what was said on a topic at a time, in a place or by a person."""
    return _quote(context, turn, period.search(services.get_catalog(), turn.readable, wanted))


def _asks(turn: Turn) -> bool:
    return is_question(turn.text) or is_question(spoken_edits.strip_opening(turn.text))


def _quote(context: AnswerContext, turn: Turn, hits: Sequence[Hit]) -> Answer:
    hits = _filter_quotable(hits)
    if not (found := _gather(turn, hits)):
        return Answer("I found nothing about that.", quoted=True, notes=_explain_silence(context))
    text, quoted = _write(context, found, hits)
    outcomes = entries.add_outcomes(services.get_catalog(), turn.readable, quoted)
    outcomes = filters.narrow(outcomes, turn.within)
    if later := [item for item in outcomes if item not in quoted or entries.is_disputed(item)]:
        lines = context.format_quotations(later[:QUOTED])
        text = "\n".join([text, "", "The team's record now says:", *lines])
        quoted = list(dict.fromkeys([*later[:QUOTED], *quoted]))
    return Answer(text, tuple(quoted), get_audience(quoted), quoted=True)


def _explain_silence(context: AnswerContext) -> tuple[str, ...]:
    """Return a note on how to let the bot hear this channel, if it doesn't."""
    if context.place.private or channels.is_listening(context.place):
        return ()
    name = platforms.get_command_name(context.place.platform)
    return (f"I don't listen in this channel. A moderator can change that with {name} listen on.",)


def _filter_quotable(hits: Sequence[Hit]) -> list[Hit]:
    """Leave out what only repeats other records, and what is no longer true."""
    return [
        hit
        for hit in hits
        if hit.relevant and hit.item.kind != ItemKind.SUMMARY
        if not (hit.item.until or hit.item.is_reply)
    ]


def _gather(turn: Turn, hits: Sequence[Hit]) -> list[_Found]:
    """Return the best matches that answer, each conversation once."""
    stated = {each for hit in hits if hit.item.kind == ItemKind.FACT for each in hit.item.sources}
    found: list[_Found] = []
    seen: set[Item] = set()
    for hit in hits:
        if hit.item in seen:
            continue
        is_close = not found or hit.score >= found[0].hit.score - MARGIN
        each = _read_around(turn, hit)
        if not _has_answer(each):
            continue
        seen.update(each.said)
        if len(each.said) == 1:
            is_aside = not is_close and len(found[0].said) > 1
            if hit.item.citation not in stated and not is_aside:
                found.append(each)
        elif is_close and sum(len(other.said) > 1 for other in found) < CONVERSATIONS:
            found.append(each)
        if len(found) == QUOTED:
            break
    return found


def _read_around(turn: Turn, hit: Hit) -> _Found:
    """Add what people said to each other. What they said to the bot is on any subject."""
    if hit.item.kind != ItemKind.MESSAGE:
        return _Found(hit, [hit.item])
    catalog = services.get_catalog()
    whole = conversations.read(catalog, turn.readable, hit.item)
    to_bot = {reply.question for reply in derivation.find_derived(catalog, whole, ())}
    said = [
        item
        for item in filters.narrow(whole, turn.within)
        if item.kind == ItemKind.MESSAGE and item.text and item.id != turn.id
        if not item.is_reply and (item.citation not in to_bot or item == hit.item)
    ]
    is_note = hit.item.citation in to_bot and hit.item.space.is_personal
    if is_note or hit.item not in said:
        return _Found(hit, [hit.item])
    return _Found(hit, said, len(whole) < conversations.MAX_ROWS and not turn.within)


def _has_answer(found: _Found) -> bool:
    """Tell whether the match, or anything after it, does more than ask."""
    item = found.hit.item
    if item.kind != ItemKind.MESSAGE:
        return True
    request = spoken_edits.parse(item.own_text)
    if request:
        return request.kind == ActionKind.REMEMBER and bool(request.words)
    return not all(ends_in_question(each.text) for each in found.said[found.said.index(item) :])


def _write(
    context: AnswerContext, found: Sequence[_Found], hits: Sequence[Hit]
) -> tuple[str, list[Item]]:
    """Return the reply and all that it quotes, the matches first."""
    alone = [each.hit.item for each in found if len(each.said) == 1]
    longer = [each for each in found if len(each.said) > 1]
    lines = (f"- “{markup.format_excerpt(item.text)}”" for item in alone)
    text = "\n".join(["This is what I remember:", *lines])
    quoted = [each.hit.item for each in found]
    for each in longer:
        room = ROOM - len(text)
        if each is not longer[-1]:
            room -= FURTHER_ROOM
        said = context.make_sources(each.said)
        items = dict.fromkeys([each.hit.item, *(hit.item for hit in hits)])
        matches = [each.said.index(item) for item in items if item in each.said]
        chosen = excerpts.choose(said, matches, room)
        text += "\n\n" + excerpts.format_lines(said, chosen, matches[0], counted=each.is_whole)
        quoted += [each.said[position] for position in chosen]
    return text, list(dict.fromkeys(quoted))
