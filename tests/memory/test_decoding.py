"""Turning the bytes of documents and of stored files into text."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.documents import decoding
from memory.errors import Unreadable
from memory.storage import encoding

LOG = "An ordinary line of the log, with nothing in it.\n" * 5000


@pytest.mark.parametrize(
    ("text", "codec", "named"),
    [
        ("Zoë", "cp1252", "Windows-1252"),
        ("It’s 5 € for a crème brûlée", "cp1252", "Windows-1252"),
        ("¿Qué tal, señor?", "cp1252", "Windows-1252"),
        ("Það er þú", "cp1252", "Windows-1252"),
        ("però è così", "cp1252", "Windows-1252"),
        ("A voilà by the kiln", "cp1252", "Windows-1252"),
        ("name,note\nAnn,Núñez\n", "cp1252", "Windows-1252"),
        ("Hún býr í Reykjavík og ég á Akureyri", "cp1252", "Windows-1252"),
        ("£20", "cp1252", "Windows-1252"),
        ("Встреча пройдёт в среду в главном офисе.", "cp1251", "Windows-1251"),
        ("Toplantı salı günü İzmir'de yapılacak.", "cp1254", "Windows-1254"),
        ("Lütfen aşağıdaki değerleri düzeltin.", "cp1254", "Windows-1254"),
        ("Spotkanie odbędzie się w środę. Proszę przynieść książkę.", "cp1250", "Windows-1250"),
        ("Susitikimas įvyks trečiadienį. Prašome atsinešti sąsiuvinį.", "cp1257", "Windows-1257"),
        ("Встреча пройдёт в среду в главном офисе.", "koi8-r", "KOI8-R"),
        ("Η συνάντηση θα γίνει την Τετάρτη.", "cp1253", "Windows-1253"),
        ("הפגישה תתקיים ביום רביעי בתל אביב.", "cp1255", "Windows-1255"),
        ("سيعقد الاجتماع يوم الأربعاء.", "cp1256", "Windows-1256"),
        ("Søren,Århus\nJosé,Málaga\nZoë,Genève", "cp1252", "Windows-1252"),
        ("会議は来週の月曜日、東京の本社で行います。", "euc_jp", "EUC-JP"),
        ("会议定于下周一在北京总部举行。", "gbk", "GB18030"),
        ("會議定於下週一在台北總部舉行。", "big5", "Big5"),
        ("회의는 다음 주 월요일 서울 본사에서 열립니다.", "euc_kr", "CP949"),
    ],
)
def test_a_document_in_an_older_encoding_is_read_and_the_guess_is_named(text, codec, named):
    read, note = decoding.decode(text.encode(codec))
    assert read == text
    assert f"read as {named}:" in note


@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_a_document_in_unicode_needs_no_note(codec):
    text = "Notes for the meeting in Łódź\nand in 東京"
    assert decoding.decode(text.replace("\n", "\r\n").encode(codec)) == (text, "")


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
def test_a_long_document_is_read_to_its_last_letter(codec):
    text = LOG + "Zoë’s café is in Tromsø."
    assert decoding.decode(text.encode(codec))[0] == text


@pytest.mark.parametrize(
    ("ending", "codec"),
    [("会議は東京の本社で行います。", "cp932"), ("会议在北京总部举行。", "gbk")],
)
def test_an_older_encoding_is_recognised_after_much_ascii(ending, codec):
    assert decoding.decode((LOG + ending).encode(codec))[0] == LOG + ending


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig"])
def test_a_damaged_byte_does_not_garble_a_utf8_document(codec):
    data = "Łódź caf".encode(codec) + b"\xe9" + " in 東京".encode()
    assert decoding.decode(data) == ("Łódź café in 東京", "")


@pytest.mark.parametrize("opening", ['<meta charset="{}">', '<?xml version="1.0" encoding="{}"?>'])
@pytest.mark.parametrize(("text", "codec"), [("Łódź", "iso-8859-2"), ("שלום", "windows-1255")])
def test_markup_may_declare_an_encoding_that_is_never_guessed(opening, text, codec):
    page = f"{opening.format(codec)}<p>{text}</p>"
    assert decoding.decode(page.encode(codec)) == (page, "")


@pytest.mark.parametrize("declared", ["utf-8", "no-such-thing", "base64"])
def test_a_declaration_that_does_not_fit_is_ignored(declared):
    page = f'<meta charset="{declared}"><p>Zoë’s café</p>'
    assert decoding.decode(page.encode("cp1252"))[0] == page


@pytest.mark.parametrize("codec", ["koi8-r", "utf-8"])
def test_a_page_is_read_as_it_declares_unless_it_was_saved_again_as_utf8(codec):
    page = '<html><meta charset="koi8-r"><p>Встреча в среду</p>'
    assert decoding.decode(page.encode(codec)) == (page, "")


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
@pytest.mark.parametrize("text", ["\x1b[31mred\x1b[0m", "\x1b(B\x1b[m Müller", "a ~{ b ~} c"])
def test_escape_characters_do_not_make_a_document_binary(text, codec):
    assert decoding.decode(text.encode(codec))[0] == text


@pytest.mark.parametrize("data", [bytes(range(256)), bytes(500), gzip.compress(LOG.encode())])
def test_a_binary_file_is_refused(data):
    with pytest.raises(Unreadable, match="can't be read"):
        decoding.decode(data)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")))
def test_stored_text_round_trips(text):
    for codec in ("utf-8", "utf-8-sig", "utf-16"):
        assert encoding.decode(text.encode(codec)) == text


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("Zoë’s 5 €\r\n".encode("cp1252"), "Zoë’s 5 €\n"),
        ("\ufeff東京".encode("utf-16-be"), "東京"),
        ("".encode("utf-16"), ""),
        ("東京 caf".encode() + b"\xe9" + " in Łódź".encode(), "東京 café in Łódź"),
        ("東京".encode() + b"\x81" + "Łódź".encode(), "東京\ufffdŁódź"),
        ("東京".encode("utf-16") + b"x", "東京\ufffd"),
        (b"\0\0\0\0" + "Łódź".encode(), "\0\0\0\0Łódź"),
    ],
)
def test_a_stored_file_loses_no_more_than_its_damaged_bytes(data, text):
    assert encoding.decode(data) == text
