"""The commands that show what is remembered."""

from contextlib import suppress

from bot.access import audience
from bot.actions import conversations, exports, live_uses, matches, recall
from bot.chat.commands.request import Command, Request, reply_privately
from bot.core import markup, services
from bot.core.markup import format_count
from bot.events import LOCAL, Reply
from memory import Item, Space
from memory.errors import NotFound
from memory.kinds import ItemKind, Role
from memory.spaces import lookup, pages, sessions, transcripts

RESULTS = 8
FACTS = 15
SHOWN = 12
CHANNELS = 20
LOOKED_BACK = 100  # Messages, for the last answer.


def search(request: Request) -> Reply:
    hits = recall.search(request.identity, request.words, limit=2 * RESULTS, reach=request.reach)
    close, _ = matches.divide(hits, request.words)
    shown = [hit.item for hit in hits if hit.relevant or hit in close]
    lines = request.format_items(shown[:RESULTS])
    if len(close) > RESULTS:
        lines += [
            "",
            f"More match. {request.format_command('web')} opens the site, to see them all.",
        ]
    return reply_privately(
        *lines or ["I found nothing about that."], notes=recall.list_search_notes(request.reach)
    )


def show(request: Request) -> Reply:
    catalog, own = services.get_catalog(), request.reach.home
    stats = lookup.compute_stats(catalog, own)
    facts = [fact for fact in lookup.list_by_kind(catalog, own, ItemKind.FACT) if not fact.until]
    profile = " ".join(pages.read(catalog, space, "profile").text for space in own).strip()
    in_channels = _describe_channels(request)
    lines = [
        f"Your private memory has {format_count(len(facts), 'fact')}, and "
        f"{format_count(stats.kinds['message'], 'message')} "
        f"in {format_count(stats.sessions, 'session')}."
    ]
    if in_channels and not (facts or stats.kinds["message"]):
        lines = ["Your private memory has no facts or messages yet."]
    if request.identity.person.paused:
        lines.append(f"It is paused: {request.format_command('resume')} starts it again.")
    if profile:
        lines += ["", "**Profile**", markup.format_excerpt(profile, 600)]
    if facts:
        facts.sort(key=lambda fact: fact.timestamp)
        lines += _list_latest(request, facts)
    lines += in_channels
    return reply_privately(*lines, "", f"{request.format_command('web')} opens all of it.")


def _describe_channels(request: Request) -> list[str]:
    """Return lines on what they said, and what was learned about them, in channels."""
    counts = exports.count_channel_messages(request.identity, request.reach)
    facts = [f for f in exports.list_channel_facts(request.identity, request.reach) if not f.until]
    if not (counts or facts):
        return []
    places = [f"{request.reach.names[s]} ({n:,})" for s, n in counts.most_common(CHANNELS)]
    places += [f"{len(counts) - CHANNELS} more"] if len(counts) > CHANNELS else []
    lines = [
        "",
        f"In the channels that you can read, I hold {format_count(counts.total(), 'message')} of "
        f"yours and {format_count(len(facts), 'fact')} from you or about you.",
    ]
    if places:
        lines.append(f"Your messages are in {markup.format_excerpt(', '.join(places), 1000)}.")
    if facts:
        lines += _list_latest(request, facts, " in channels")
    return lines


def _list_latest(request: Request, facts: list[Item], where: str = "") -> list[str]:
    title = "Facts" if len(facts) <= FACTS else f"The latest {FACTS} facts"
    return ["", f"**{title}{where}**", *request.format_items(facts[-FACTS:])]


def explain(request: Request) -> Reply:
    here = audience.get_reach(request.identity, request.place)
    # A guest, say, is not told the names of channels that they can't read.
    names = sorted({name for space, name in here.names.items() if space in request.reach.spaces})
    more = [f"{len(names) - CHANNELS} more"] if len(names) > CHANNELS else []
    lines = [*_describe_last_sources(request, here), "", markup.escape(here.reason)]
    if names:
        lines.append(f"In reach here: {markup.escape(', '.join(names[:CHANNELS] + more))}.")
    if not request.place.private:
        lines.append("Nobody's private memory is in reach in a channel.")
    return reply_privately(*lines)


def _find_last_answer(request: Request, space: Space) -> Item | None:
    catalog, reach, place = services.get_catalog(), request.reach, request.place
    if not (request.message and place.platform == LOCAL):
        return lookup.find_by_id(catalog, reach.spaces, conversations.get_last_answer(space, place))
    # On the site and the API, all of a person's chats are in one place.
    if not (id := request.message.session or conversations.get_last_session(space, place)):
        return None
    with suppress(NotFound):
        session = sessions.get(catalog, reach.home, id)
        said = transcripts.read(catalog, session.space, id, reach.spaces, limit=LOOKED_BACK).items
        return next((item for item in reversed(said) if item.role == Role.ASSISTANT), None)
    return None


def _describe_last_sources(request: Request, here: audience.Reach) -> list[str]:
    if (answer := _find_last_answer(request, here.home[0])) is None:
        return ["There is no answer here for me to explain."]
    sources = recall.list_sources(request.reach, answer)
    others = [item for item in recall.list_shown(request.reach, answer) if item not in sources]
    links = map(markup.check_link, live_uses.list_links(answer.sources))
    live = [f"- [A message that I read and did not store]({link})" for link in links if link]
    if sources or live:
        lines = ["**My last answer used:**", *request.format_items(sources), *live]
    else:
        lines = ["My last answer used nothing from memory."]
    if others:
        lines += ["", "**I was also shown:**", *request.format_items(others[:SHOWN])]
    if len(others) > SHOWN:
        lines.append(f"- {len(others) - SHOWN} more")
    return lines


COMMANDS = [
    Command("search", "Search all that you may read", search, "query", required=True),
    Command("show", "Show what I hold from you and about you", show, protective=True),
    Command(
        "why", "Show what the last answer used and was shown, and what is in reach here", explain
    ),
]
