import random
import re

import pytest
from markdown_it import MarkdownIt

from bot.platforms.splitting import split


def test_text_that_fits_is_one_message_and_blank_text_is_none():
    assert split("one\n\ntwo", 8) == ["one\n\ntwo"]
    assert split(" \n", 8) == []


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("one two three\n\nfour\nfive six", ["one two three", "four\nfive six"]),
        ("one two three\nfour five six", ["one two three", "four five six"]),
        ("one two three four five six", ["one two three four", "five six"]),
        ("x" * 25, ["x" * 20, "x" * 5]),
    ],
)
def test_breaks_come_at_paragraphs_then_lines_then_words(text, pieces):
    assert split(text, 20) == pieces


def test_a_code_block_is_closed_and_reopened_with_its_language_and_indentation():
    pieces = split("```py\nif ready:\n    start()\n```", 24)
    assert pieces == ["```py\nif ready:\n```", "```py\n    start()\n```"]


def test_a_code_block_that_is_still_being_written_is_closed():
    assert split("```py\nif ready", 100) == ["```py\nif ready\n```"]


def test_a_fence_line_longer_than_the_limit_loses_nothing():
    pieces = split("```" + "x" * 300, 50)
    assert max(map(len, pieces)) <= 50
    assert "".join(pieces).count("x") == 300


def random_markdown(rng):
    def line(letters):
        sizes = rng.choices([1, 4, 9, 150], [5, 9, 5, 0.3], k=rng.randint(1, 14))
        return " ".join("".join(rng.choices(letters, k=size)) for size in sizes)

    def block():
        if rng.random() < 0.6:
            return "\n".join(line("ab&é京😀") for _ in range(rng.randint(1, 4)))
        fence = rng.choice(["```", "````", "~~~"])
        code = [rng.choice(["", "  ", "\n"]) + line("XY&") for _ in range(rng.randint(1, 9))]
        return "\n".join([fence + rng.choice(["", "py"]), *code, fence])

    return rng.choice(["\n", "\n\n"]).join(block() for _ in range(rng.randint(1, 8)))


def prose_and_code(pieces):
    tokens = [token for piece in pieces for token in MarkdownIt().parse(piece + "\n\n.")]
    return [
        re.sub(r"[\s.]", "", "".join(token.content for token in tokens if token.type == kind))
        for kind in ("inline", "fence")
    ]


@pytest.mark.parametrize("measure", [len, lambda text: len(text.replace("&", "&amp;"))])
def test_every_piece_fits_and_prose_stays_prose_and_code_stays_code(measure):
    rng = random.Random(7)
    for _ in range(150):
        text, limit = random_markdown(rng), rng.randint(30, 400)
        pieces = split(text, limit, measure)
        assert all(piece.strip() and measure(piece) <= limit for piece in pieces)
        assert prose_and_code(pieces) == prose_and_code([text])
        # A fence left open would swallow the paragraph that follows it.
        assert all(MarkdownIt().render(f"{piece}\n\n.").endswith("<p>.</p>\n") for piece in pieces)
