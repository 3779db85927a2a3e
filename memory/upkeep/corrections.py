"""Changing facts in ways that are logged and can be undone."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from memory.errors import Conflict
from memory.formats.items import Citation, Item, get_current_second, write_time
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.spaces import facts, listings, revisions
from memory.spaces.bookkeeping import citations, fact_log
from memory.spaces.bookkeeping.fact_log import ChangeKind
from memory.upkeep import forgetting


def add_replacing(catalog: Catalog, fact: Item, category: str, rival: Item | None) -> Item:
    """Add a fact. Of it and its rival, the one said earlier becomes history."""
    if rival is None or fact.at is None:
        return facts.add(catalog, fact, category)
    if rival.at and rival.at > fact.at:
        facts.amend(catalog, rival, replaces=[*rival.get_list("replaces"), fact.id])
        return facts.add(catalog, facts.merge_details(fact, until=write_time(rival.at)), category)
    # First, as a withdrawal revives whatever is retired and has no replacement yet.
    withdraw_insights(catalog, rival)
    if not facts.retire(catalog, rival, fact.at):
        return facts.add(catalog, fact, category)
    # The whole line of them, so that forgetting one in the middle revives none.
    replaced = [*rival.get_list("replaces"), rival.id]
    return facts.add(catalog, facts.merge_details(fact, replaces=replaced), category)


def withdraw_insights(catalog: Catalog, fact: Item) -> None:
    """Take back the insights that draw on a fact which is no longer true."""
    insights = listings.list_by_kind(catalog, fact.space, ItemKind.INSIGHT)
    withdraw(catalog, [each for each in insights if fact.citation in each.sources])


def confirm(catalog: Catalog, fact: Item, message: Item) -> bool:
    """Note that a message has said the fact again. Return False if that was known."""
    if message.citation in fact.sources or message.id in fact.confirmed_by or not message.at:
        return False
    confirmed = [*fact.confirmed_by, message.id]
    facts.amend(catalog, fact, confirmed=confirmed, confirmed_at=write_time(message.at))
    fact_log.record(catalog, fact, ChangeKind.CONFIRMED)
    return True


def withdraw(catalog: Catalog, items: Sequence[Item]) -> None:
    """Take back facts or insights. The messages behind them stay, and so do replies."""
    for space in {item.space for item in items}:
        with forgetting.track_removal(catalog, [space], []):
            revisions.remove(catalog, [item.citation for item in items if item.space == space])
            facts.revive(catalog, space)


def reword(catalog: Catalog, fact: Item, text: str) -> None:
    text = facts.clean_text(text)
    if text != fact.text:
        now = write_time(get_current_second())
        details = {"was": fact.text, "corrected": now, **facts.make_checksum_detail(text)}
        forgetting.correct(catalog, fact, text, details)
        fact_log.record(catalog, fact, ChangeKind.CORRECTED)


def cite(catalog: Catalog, fact: Item, sources: Collection[Citation]) -> None:
    def add_sources(old: Item) -> Item:
        return replace(old, sources=tuple(dict.fromkeys([*old.sources, *sources])))

    if sources:
        citations.record(catalog, fact.space, {source.space for source in sources} - {fact.space})
        revisions.revise(catalog, [fact.citation], add_sources)


def pin(catalog: Catalog, fact: Item, pinned: bool) -> None:
    if pinned != bool(fact.details.get("pinned")):
        facts.amend(catalog, fact, pinned=pinned or None)
        fact_log.record(catalog, fact, ChangeKind.PINNED if pinned else ChangeKind.UNPINNED)


def find_undoable(catalog: Catalog, fact: Item) -> str:
    """Return the change that `undo` would reverse, or "". An edit by hand is never overruled."""
    action = fact_log.find_last_change(catalog, fact)
    if action == ChangeKind.CORRECTED and not isinstance(fact.details.get("was"), str):
        return ""  # Only the last wording is kept.
    rewrites = action in {ChangeKind.ADDED, ChangeKind.SUPERSEDED, ChangeKind.CORRECTED}
    return "" if rewrites and facts.is_edited_by_hand(fact) else action


def undo(catalog: Catalog, fact: Item, change: str = "", version: str = "") -> str:
    """Reverse the fact's last change, and return which it was.

    Given the `change` or the `version` that someone saw, raise `Conflict` if that is out of date.
    """
    logged = fact_log.list_changes(catalog, fact)
    action = find_undoable(catalog, fact)
    if change not in {"", action} or version not in {"", facts.get_version(fact)}:
        if logged and logged[-1].action == ChangeKind.UNDONE:
            raise Conflict("Already undone. Nothing more was changed.")
        raise Conflict(f"{facts.CHANGED} Nothing was undone.")
    if not action:
        raise Conflict("There is nothing to undo, or the fact has since been edited by hand.")
    if action in {ChangeKind.ADDED, ChangeKind.SUPERSEDED}:
        forgetting.forget(catalog, [fact], origins=False)
    elif action == ChangeKind.CORRECTED:
        text = fact.details["was"]
        forgetting.correct(catalog, fact, text, facts.make_checksum_detail(text))
        facts.amend(catalog, replace(fact, text=text), corrected=None)
    elif action == ChangeKind.CONFIRMED:
        facts.amend(catalog, fact, confirmed=fact.confirmed_by[:-1] or None, confirmed_at=None)
    else:
        facts.amend(catalog, fact, pinned=True if action == ChangeKind.UNPINNED else None)
    # Two undos at the same moment reverse one change, and must be logged as one.
    fact_log.record(catalog, fact, ChangeKind.UNDONE, after=logged)
    return action
