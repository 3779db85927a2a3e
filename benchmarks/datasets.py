"""Choosing and loading the sets of conversations that are present."""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks import conversations, irc
from benchmarks.conversations import Conversation


def load_talks(options: argparse.Namespace) -> tuple[list[Conversation], list[Conversation]]:
    """Return the sets that are present: as they are measured, and as they are fitted on."""
    talks = conversations.load_labelled()
    if options.locomo.exists():
        talks = conversations.load_locomo(options.locomo) + talks
    else:
        print(f"LoCoMo is left out: there is no {options.locomo}.")
    if reason := irc.explain_absence(options.irc):
        print(reason)
        return talks, talks
    real = irc.load(options.irc)
    # Its questions count twice, as the drills are more, and less like what people ask.
    drilled = replace(real, questions=2 * real.questions + irc.make_drills(real, options.irc))
    return [*talks, real], [*talks, drilled]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--locomo", type=Path, default=conversations.LOCOMO)
    parser.add_argument("--irc", type=Path, default=irc.FOLDER)
