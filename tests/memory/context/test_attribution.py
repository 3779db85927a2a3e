import pytest

from benchmarks import attribution as benchmark
from memory.context import markers
from memory.upkeep.rewording import keeps_meaning


@pytest.mark.parametrize(
    ("written", "shown", "numbers"),
    [
        ("On level 3 [2].", "On level 3.", [2]),
        ("On level 3[2], by the lift [4, 7].", "On level 3, by the lift.", [2, 4, 7]),
        ("Friday [1][2], or later [3-5]", "Friday, or later", [1, 2, 3, 4, 5]),
        ("Friday ([1]) [Source 2] 【3】 [^4]", "Friday", [1, 2, 3, 4]),
        ("[3] Friday.\n\nSources: [3], [4]", "Friday.", [3, 3, 4]),
        ("According to [2], Friday.", "According to my memory, Friday.", [2]),
    ],
)
def test_citations_are_read_and_removed(written, shown, numbers):
    assert markers.strip(written) == shown
    assert [n for marker in markers.find(written) for n in marker.numbers] == numbers


@pytest.mark.parametrize(
    "text",
    [
        "Use `items[1]` or\n```python\nx = [1]\n```",
        "It returns [1, 2, 3].",
        "Use sys.argv[1] to read it, as items[1] is not my_list[2].",
        "Set argv[0] and row[1] = 2.",
        "See [1](https://example.com) from [2024], and [this].",
        "Sources:\n- the handbook",
    ],
)
def test_other_brackets_stay(text):
    assert markers.strip(text) == text


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("see you at 5", "See you at 5!", True),
        ("I dont eat meat", "I don't eat meat.", True),
        ("we recieve it in teh morning", "we receive it in the morning", True),
        ("ship it", "**ship** it 🎉", True),
        ("I eat meat", "I rarely eat meat", False),
        ("Party on Friday", "Party on Friday: cancelled", False),
        ("it costs 1.50", "it costs 150", False),
        ("it is 5 degrees", "it is -5 degrees", False),
        ("Ann owes Bob", "Bob owes Ann", False),
        ("due on Tuesday", "due on Thursday", False),
        ("I can come", "I can't come", False),
        ("ship it 👍", "ship it 👎", False),
        ("ship it", "~~ship it~~", False),
        ("ask Jon about the key", "ask about the key", False),
    ],
)
def test_whether_an_edit_keeps_the_meaning(old, new, same):
    assert keeps_meaning(old, new) is same


@pytest.mark.slow
def test_the_labelled_replies_are_attributed_by_keyword_and_number():
    counts = benchmark.measure("held-out", None, numbers=True)
    assert counts["used listed"] >= 9 * counts["unused listed"]
    assert counts["used removed"] >= 0.9 * counts["used"]
