import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.search.snippets import Piece, make_snippet

FOUND_BY = {
    "我明天要去北京开会": "北京",
    "来週、東京タワーに行きます": "タワー",
    "내일 서울에서 만나요": "서울",
    "ฉันชอบกินข้าวผัดมาก": "ข้าวผัด",
    "मुझे किताबें पसंद हैं": "किताबें",
    "We flew to Łódź": "LODZ",
    "Die Straße ist gesperrt": "strasse",
    "Dinner at O’Malley’s": "o'malley",
    "I write C++ at work": "c++",
    "I write C# at home": "C#",
    "It failed with ERR-4471": "err4471",
    "It failed with ERR-9000": "ERR-9000",
    "Tickets for The Who": "The Who",
    "I bought a kayak": "buy",
    "My education was patchy": "educaton",
}


def test_words_are_found_in_any_script_and_spelling(memory):
    for text in FOUND_BY:
        memory.talk(text)
    assert {
        text: query for text, query in FOUND_BY.items() if memory.texts(query)[:1] == [text]
    } == (FOUND_BY)


def test_any_query_is_answered(either):
    either.talk("Ann: Hi Bo, the 3rd of May suits me?", "Bo: 👍")
    either.embed()
    odd = ["", " ", "?", "👍", "\ud800", "\0", "31.31.2023", "999 years ago", "Ann", "word " * 9000]
    odd += [" ".join(f"word{n}" for n in range(400)), "北" * 3000, "0001-01-01", "\u0301"]
    for text in odd:
        assert all(0 <= hit.score <= 1 for hit in either.hits(text))


def test_a_snippet_marks_the_matches_where_most_of_them_are():
    text = "A lease. " + "Filler words. " * 40 + "I <b>signed</b> the Leases. " + "More. " * 40
    pieces = make_snippet(text, "when did I sign the lease?", 80)
    assert [piece.text for piece in pieces if piece.marked] == ["signed", "Leases"]
    assert pieces[0].text.startswith("…")
    assert pieces[-1].text.endswith("…")
    assert make_snippet("来週、東京に行く", "東京")[1] == Piece("東京", True)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(max_size=120), st.text(max_size=8), st.integers(1, 60))
def test_a_snippet_is_a_part_of_its_text(text, query, width):
    shown = "".join(piece.text for piece in make_snippet(text, query + text[40:50], width))
    assert shown.strip("…") in " ".join(text.split())
    assert len(shown) <= width + 2


@pytest.mark.parametrize("query", ["kayak", "what colour is the kayak?"])
def test_a_hit_says_why_it_was_found(memory, query):
    memory.talk("The kayak is red")
    assert memory.hits(query)[0].reasons[0] == "has “kayak”"


def test_a_thai_snippet_marks_the_word_and_no_stray_letters():
    pieces = make_snippet("ฉันชอบกินข้าวมากที่สุด ผัดไทย", "ผัดไทย")
    assert [piece.text for piece in pieces if piece.marked] == ["ผัดไทย"]


def test_half_an_emoji_in_a_query_of_stop_words_is_no_error(either):
    either.talk("I saw The Who")
    either.embed()
    assert either.texts("The Who \ud83d") == ["I saw The Who"]


def test_an_emoji_is_found_and_marked_whatever_its_skin_tone(memory):
    texts = {
        "👍": "Fine by me 👍🏽",
        "🦄": "🦄🦄",
        "🇫🇷": "Off to 🇫🇷",
        "❤️": "We ❤ it",
        "🇫🇮": "Or 🇫🇮",
    }
    for text in texts.values():
        memory.talk(text)
    assert {emoji: memory.texts(emoji)[0] for emoji in texts} == texts
    assert memory.texts("who sent 🦄?")[0] == "🦄🦄"
    assert Piece("👍", True) in make_snippet(texts["👍"], "👍")
