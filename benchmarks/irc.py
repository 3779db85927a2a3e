"""Real busy channels: public IRC logs, which are not in this project, and questions about them."""

import random
import re
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from benchmarks.conversations import DATA, LOCOMO, Conversation, Question, Said

FOLDER = LOCOMO.with_name("irc")
QUESTIONS = DATA / "irc.questions"
FIRST_LINE = 200  # Leaves about 20,000 messages.
DRILL_WORDS = 9  # A shorter question means little by itself.
STRAY_WORDS = 3  # From another message, as a later asker has words that the first did not.
GROUP = "irc"
# The shipped ranker is not fitted on these logs' questions.
HELD_OUT = (
    "mediawiki.1",
    "rust.1",
    "stripe.1",
    "ubuntu-meeting.1",
    "ubuntu.2005-06-27_12",
    "ubuntu.2009-02-23_10",
    "ubuntu.2011-05-29_19",
)

_LINE = re.compile(r"(?:\S+ (\d{4}-\d\d-\d\d) )?\[([\d:]+)\] <([^>]+)>\s+(.*\S)\s*")
_COLOURS = re.compile(r"\x03\d{0,2}|[\x00-\x08\x0b-\x1f]")


def explain_absence(folder: Path = FOLDER) -> str:
    """Return why the set must be left out, or nothing if it is there."""
    return "" if list_logs(folder) else f"The real channels are left out: {folder} has no logs."


def list_logs(folder: Path = FOLDER) -> list[str]:
    return sorted(path.name.removesuffix(".ascii.txt") for path in folder.glob("*.ascii.txt"))


def load(folder: Path = FOLDER) -> Conversation:
    """Return one store, with each log as a flat session. A question's category is its log."""
    sessions = [read_log(name, folder) for name in list_logs(folder)]
    return Conversation(GROUP, GROUP, sessions, _read_questions(), datetime(2020, 6, 1, tzinfo=UTC))


def read_log(name: str, folder: Path = FOLDER) -> list[Said]:
    """Return what people said, without joins and the like. An id is `log:line`."""
    lines = (folder / f"{name}.ascii.txt").read_text("utf-8").split("\n")
    found: list[Said] = []
    for number, line in enumerate(lines[FIRST_LINE:], FIRST_LINE):
        if match := _LINE.fullmatch(_COLOURS.sub("", line)):
            day, clock, author, text = match.groups()
            day = date.fromisoformat(day or name.partition(".")[2][:10])
            at = datetime.combine(day, time.fromisoformat(clock), UTC)
            # Some logs have no dates, and a clock of twelve hours.
            while found and at < found[-1].at - timedelta(hours=1):
                at += timedelta(hours=12)
            found.append(Said(f"{name}:{number}", author.strip(), at, text))
    return found


def read_replies(name: str, folder: Path = FOLDER) -> dict[str, list[str]]:
    """Return what each labelled message replies to. One that starts a conversation has itself."""
    replies = defaultdict(list)
    for line in (folder / f"{name}.annotation.txt").read_text("utf-8").splitlines():
        earlier, later = sorted(map(int, line.split()[:2]))
        replies[f"{name}:{later}"].append(f"{name}:{earlier}")
    return dict(replies)


def make_drills(talk: Conversation, folder: Path = FOLDER) -> list[Question]:
    """Return more questions to fit on: some words of each real one, and the replies that it got."""
    said, chance, found = {each.id: each for each in talk.messages}, random.Random(0), []
    for log in list_logs(folder):
        answers = defaultdict(list)
        for id, targets in read_replies(log, folder).items():
            for asked in (said[target] for target in targets if target in said and id in said):
                if said[id].author != asked.author and not said[id].text.endswith("?"):
                    answers[asked].append(id)
        texts = (each.text for each in said.values() if each.id.startswith(log))
        wordy = [text for text in texts if len(text.split()) >= DRILL_WORDS]
        authors = {each.author.lower() for each in said.values() if each.id.startswith(log)}
        for asked, ids in answers.items():
            words = [
                word for word in asked.text.split() if word.lower().strip("@:,") not in authors
            ]
            if "?" in asked.text and len(words) >= DRILL_WORDS:
                kept = sorted(chance.sample(range(len(words)), min(len(words) // 2, 10)))
                stray = chance.sample(chance.choice(wordy).split(), STRAY_WORDS)
                text = " ".join([*(words[at] for at in kept), *stray]).replace("?", "") + "?"
                found.append(Question(text, log, tuple(ids), neutral=(asked.id,)))
    return found


def _read_questions() -> list[Question]:
    """Read blocks of a log's name, then `lines of the answer | question`."""
    found = []
    for block in QUESTIONS.read_text("utf-8").strip().split("\n\n"):
        name, *lines = block.splitlines()
        for numbers, text in (line.split(" | ") for line in lines):
            found.append(Question(text, name, tuple(f"{name}:{n}" for n in numbers.split())))
    return found


def keep_held_out(talk: Conversation) -> Conversation:
    """Return a smaller store, of the logs that the shipped ranker is not fitted on."""
    sessions = [each for each in talk.sessions if each[0].id.partition(":")[0] in HELD_OUT]
    questions = [each for each in talk.questions if each.category in HELD_OUT]
    return replace(talk, name=f"{GROUP}-held-out", sessions=sessions, questions=questions)
