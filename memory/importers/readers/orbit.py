"""Orbit's memory folder: sessions, one profile, and workflows."""

import re
from collections.abc import Iterator

from memory.importers import history, json_stream
from memory.importers.bundle import Bundle, Entry
from memory.importers.fields import coerce_dict, coerce_str, derive_id, parse_time
from memory.importers.history import Conversation, Message, Note, Profile, Record, Skipped, Workflow
from memory.kinds import Role

NAME = "orbit"
_TURN = re.compile(
    r"^###[ \xa0](user|assistant|system|tool)[ \xa0]-[ \xa0]"
    r"(\d{4}-\d\d-\d\d[T \xa0][\d:.+Z-]+)[ \t\xa0]*$",
    re.MULTILINE | re.IGNORECASE,
)
_WORKFLOW = re.compile(r"^##[ \xa0]Workflow:[ \xa0]*(\S.*)$", re.MULTILINE)
_SESSIONS = re.compile(r"(^|/)(sessions|archive)(/|$)", re.IGNORECASE)
_RULE = re.compile(r"^(?:---+|\*\*Updated:\*\*.*)[ \t]*$", re.MULTILINE)


def matches(bundle: Bundle) -> bool:
    if bundle.find_all(r"soul\.md"):  # OpenClaw's agent may give its notes any name.
        return False
    if bundle.find_all(r"session_index\.json|user_profile\.md"):
        return True
    return any(map(_is_session, bundle.find_all(r".*\.md")[:50]))


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    owners: dict[str, str] = {}
    for entry in bundle.find_all(r"session_index\.json"):
        with history.skip_damaged(skipped):
            sessions = coerce_dict(coerce_dict(json_stream.load(entry)).get("sessions"))
            owners |= {
                id: coerce_str(coerce_dict(each).get("user_id")) for id, each in sessions.items()
            }
    # With several users, their words must not all become the importer's.
    authors = owners if len(set(owners.values())) > 1 else {}
    for entry in bundle.find_all(r".*\.md"):
        if "checkpoints" in entry.folder.lower() or entry.name.startswith("compaction"):
            continue
        with history.skip_damaged(skipped):
            if entry.name == "user_profile.md":
                yield Profile(_RULE.sub("", entry.read_text()))
            elif entry.name == "workflows.md":
                yield from _read_workflows(entry.read_text())
            elif _SESSIONS.search(entry.folder) or _is_session(entry):
                yield _read_session(entry, authors, skipped)
            else:
                yield Note(entry.path.rpartition("/")[2], entry.read_text())


def _is_session(entry: Entry) -> bool:
    head = entry.read_head().replace("\r", "\n")
    return head.startswith("# Session") and bool(_TURN.search(head))


def _read_session(entry: Entry, authors: dict[str, str], skipped: Skipped) -> Conversation:
    header, *pieces = _TURN.split(entry.read_text())
    named = re.search(r"^# Session: *(\S+)", header, re.MULTILINE)
    id = named[1] if named else entry.path.rpartition("/")[2][:-3]
    turns = [
        (role.lower(), at, body.strip())
        for role, at, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    ]
    words = [(role, text) for role, _, text in turns]
    messages: list[Message] = []
    kept: list[tuple[str, str]] = []
    position = 0
    while position < len(turns):
        role, at, text = turns[position]
        # Orbit writes the latest turn twice, and at times the whole session again.
        again = 0
        if len(kept) > 1 and words[position:][: len(kept)] == kept:
            again = len(kept)
        elif kept[-1:] == [(role, text)]:
            again = 1
        if again:
            skipped[history.REPEATED] += again
        elif role not in {Role.USER, Role.ASSISTANT}:
            skipped[history.INTERNAL] += 1
        elif not text:
            skipped[history.NO_TEXT] += 1
        else:
            kept.append((role, text))
            author = "Orbit" if role == Role.ASSISTANT else authors.get(id, "")
            key = f"{id}:{derive_id(role, at, text)}"
            messages.append(Message(key, text, parse_time(at, local=True), author, role=role))
        position += again or 1
    return Conversation(id, id, messages)


def _read_workflows(text: str) -> Iterator[Workflow]:
    _, *pieces = _WORKFLOW.split(text)
    latest = dict(zip(map(str.strip, pieces[::2]), pieces[1::2], strict=True))
    for name, body in latest.items():
        yield Workflow(name, body.strip().removesuffix("---").strip())
