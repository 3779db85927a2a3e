import pytest

from memory.search.asking import is_question

QUESTIONS = """where is the spare key|hey, what’s the wifi password|whens standup|who owns billing
which queue do we use|how many seats are left|how old is Bo|is staging down|did the deploy finish
do we have a VPN|can Priya deploy|has anyone seen my mug|tell me about the outage|the key?
Remember when we went to Porto|I lost it. where is the spare key|鍵はどこ？|in which room is it"""
STATEMENTS = """Will do|What a day|Do the dishes later|How odd|When I get home I'll call|Did it
What we need is time|Should be fine|Can confirm|Will is on holiday|Have a nice day|Was at the vet
List price is 40|See https://example.com/a?b=1|Which is why I left|Don't do that|Whoever wins"""


@pytest.mark.parametrize(("texts", "expected"), [(QUESTIONS, True), (STATEMENTS, False)])
def test_a_question_is_told_by_its_words(texts, expected):
    each = texts.replace("\n", "|").split("|")
    assert [text for text in each if is_question(text) != expected] == []
    assert not is_question("")
