"""English words so common that sharing one says nothing about two texts."""

from memory.index.terms import extract_terms
from memory.search.query import STOP_WORDS, extract_keywords

EVERYDAY = STOP_WORDS | frozenset(
    extract_terms("""
    able above across actually add after again against ago agree ahead almost along already
    always another answer anyone anything anyway around ask away back bad based because become
    before begin believe best better between big bit both bring call came can't care case certainly
    change check come consider continue cool couldn't course current day decide definitely detail
    didn't different doesn't don't done down during each early easy either else end enjoy enough
    even ever every everyone everything exactly example fact far favorite favourite feel few find
    fine first follow forget found free full fun gave get give glad go goes going gone good got
    great guess happen happy hard hasn't haven't hear heard hello help hey hi high hold home hope
    hour however idea important include information instead interest isn't keep kept kind knew know
    known last late later least leave left less let life like little live long longer look lot love
    made make many matter may maybe mean meant memory mention message might mind mine minute month
    more morning most move much must myself name need never new next nice night none note nothing
    now number off often oh ok okay old once one only other otherwise out over own part people
    perfect perhaps person place plan please point possible prefer pretty probably problem put
    question quick quite rather read ready real really reason recent remember right said same save
    saw say second see seem seen send set several share short show since small someone something
    sometimes soon sorry sound start stay still stop such sure take talk tell thank thing think
    though thought three through time today together told tomorrow took true try turn two
    understand understood until use user usually wait want wasn't way we'd we'll we're we've week
    welcome well went whether while whole wish without won't wonder word work wouldn't write wrong
    yeah year yes yesterday yet you'd you'll you're you've yours yourself redacted""")
)


def find_uncommon_terms(text: str) -> set[bytes]:
    return set(extract_keywords(text)) - EVERYDAY
