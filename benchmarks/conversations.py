"""Conversations with questions whose evidence is known. It needs only the standard library."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from zoneinfo import ZoneInfo

DATA = Path(__file__).with_name("data")
LOCOMO = Path(__file__).parents[2] / "shared" / "data" / "locomo-dev.json"


@dataclass(frozen=True)
class Said:
    id: str
    author: str
    at: datetime
    text: str
    role: str = "user"


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    evidence: tuple[str, ...]  # Empty if the conversation holds no answer.
    asker: str = ""
    neutral: tuple[str, ...] = ()  # Messages that are neither right nor wrong to find.

    def measure_share(self, found: Collection[str]) -> float:
        """Return the share of the evidence that is among these ids."""
        return fmean(id in found for id in self.evidence)


@dataclass(frozen=True)
class Conversation:
    name: str
    group: str
    sessions: list[list[Said]]
    questions: list[Question]
    asked: datetime | None = None

    @property
    def messages(self) -> list[Said]:
        return [said for session in self.sessions for said in session]


def load_labelled() -> list[Conversation]:
    """Return the project's own model-labelled conversations."""
    return [_read_text(path) for path in sorted(DATA.glob("*.txt"))]


def load_locomo(path: Path = LOCOMO) -> list[Conversation]:
    def read_message(message: dict[str, str]) -> Said:
        at = datetime.fromisoformat(message["at"])
        at = at if at.tzinfo else at.replace(tzinfo=UTC)
        return Said(message["id"], message["author"], at, message["text"])

    return [
        Conversation(
            entry["name"],
            "locomo",
            [[read_message(message) for message in session] for session in entry["sessions"]],
            [
                Question(asked["question"], asked["category"], tuple(asked["evidence"]))
                for asked in entry["questions"]
            ],
        )
        for entry in json.loads(path.read_text("utf-8"))
    ]


def _read_text(path: Path) -> Conversation:
    """Read a header, sessions of `id time author: text`, and `asker | category | ids | text`."""
    talk, _, questions = path.read_text("utf-8").partition("\nquestions\n")
    head, *days = talk.split("\nsession ")
    settings = dict(line.split(": ", 1) for line in head.strip().splitlines())
    when, zone = settings["asked"].split()

    def read_time(written: str) -> datetime:
        return datetime.fromisoformat(written).replace(tzinfo=ZoneInfo(zone))

    def read_session(day: str, *lines: str) -> list[Said]:
        found = []
        for id, time, rest in (line.split(" ", 2) for line in lines):
            author, text = rest.split(": ", 1)
            role = "assistant" if author == settings.get("assistant") else "user"
            found.append(Said(id, author, read_time(f"{day}T{time}"), text, role))
        return found

    def read_question(line: str) -> Question:
        asker, category, evidence, text = (part.strip() for part in line.split("|"))
        return Question(text, category, tuple(evidence.split()), "" if asker == "-" else asker)

    return Conversation(
        path.stem,
        path.stem.partition("-")[0],
        [read_session(*day.strip().splitlines()) for day in days],
        [read_question(line) for line in questions.strip().splitlines()],
        read_time(when),
    )
