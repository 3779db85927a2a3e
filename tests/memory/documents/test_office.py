"""Word, PowerPoint, OpenDocument, RTF, EPUB and PDF."""

import io

import pytest
from pypdf import PdfWriter
from pypdf.annotations import FreeText, Text
from pypdf.generic import DictionaryObject, NameObject, TextStringObject

from tests.support import papers
from tests.support.exports import zipped
from tests.support.papers import links, read, read_text

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:m="math"'
NUMBERING = f"""<w:numbering {W}><w:abstractNum w:abstractNumId="0">
<w:lvl w:ilvl="0"><w:start w:val="4"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>
<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/></w:lvl>
</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
<w:num w:numId="2"><w:abstractNumId w:val="0"/>
<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num></w:numbering>"""


def word(body):
    document = f"<w:document {W}><w:body>{body}</w:body></w:document>"
    return zipped({"word/document.xml": document, "word/numbering.xml": NUMBERING})


def run(text, prefix="w"):
    return f"<{prefix}:r><{prefix}:t>{text}</{prefix}:t></{prefix}:r>"


def test_word_numbers_go_on_across_paragraphs_and_restart_where_told():
    def item(text, level=0, id=1):
        numbered = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{id}"/></w:numPr>'
        return f"<w:p><w:pPr>{numbered}</w:pPr>{run(text)}</w:p>"

    body = [item("Oak"), item("Red", 1), item("Pin", 1), f"<w:p>{run('Aside')}</w:p>", item("Ash")]
    body += [item("Black", 1), item("Elm", id=2)]
    assert read_text("a.docx", word("".join(body))).split("\n\n") == (
        ["4. Oak", "4(a) Red", "4(b) Pin", "Aside", "5. Ash", "5(a) Black", "1. Elm"]
    )


def test_word_keeps_formulas_and_fields_and_counts_pictures():
    power = f"<m:sSup><m:e>{run('r', 'm')}</m:e><m:sup>{run('2', 'm')}</m:sup></m:sSup>"
    formula = f"<m:f><m:num>{run('a+b', 'm')}</m:num><m:den>{power}</m:den></m:f>"
    body = f"""<w:p>{run("Take ")}<m:oMath>{formula}</m:oMath>{run(" by ")}<w:fldSimple>
    {run("June")}</w:fldSimple><w:del><w:r><w:delText>May</w:delText></w:r></w:del>
    <w:r><w:drawing><pic/></w:drawing></w:r></w:p>"""
    assert read("a.docx", word(body)) == (
        [("", "Take (a+b)/(r^2) by June")],
        "1 picture was not read.",
    )


def test_slides_are_read_in_order_with_notes_and_charts():
    def shape(text, role="body"):
        placeholder = f'<nvSpPr><nvPr><ph type="{role}"/></nvPr></nvSpPr>'
        return f"<sp>{placeholder}<txBody><p><r><t>{text}</t></r></p></txBody></sp>"

    order = "".join(f'<sldId id="9" r:id="r{n}"/>' for n in (2, 1, 3))
    point = '<{0}><pt idx="0"><v>{1}</v></pt></{0}>'.format
    deck = {
        "ppt/presentation.xml": f'<p xmlns:r="{papers.RELATIONS}"><sldIdLst>{order}</sldIdLst></p>',
        "ppt/_rels/presentation.xml.rels": links(*(("slide", f"s/{n}.xml") for n in "abc")),
        "ppt/s/a.xml": f"<sld><grpSp>{shape('Rooks')}</grpSp><pic/></sld>",
        "ppt/s/b.xml": f"<sld>{shape('Wrens')}{shape('Birds', 'title')}</sld>",
        "ppt/s/c.xml": "<sld>",
        "ppt/s/_rels/b.xml.rels": links(("notesSlide", "../n.xml"), ("chart", "/ppt/c.xml")),
        "ppt/n.xml": f"<notes>{shape('Speak up')}{shape('1', 'sldNum')}</notes>",
        "ppt/c.xml": f"<chart><ser>{point('cat', 'May')}{point('val', 7)}</ser></chart>",
    }
    assert read("a.pptx", zipped(deck)) == (
        [("slide 1", "Birds\n\nWrens\n\nNotes: Speak up\n\nMay: 7"), ("slide 2", "Rooks")],
        "Damaged slides, which were not read: 3. "
        "Slides whose pictures or embedded files were not read: 2.",
    )


def test_a_slide_keeps_the_addresses_of_its_links():
    click, relations = '<hlinkClick r:id="r1"/>', f'xmlns:r="{papers.RELATIONS}"'
    linked = "".join(f"<r><rPr>{click}</rPr><t>{text}</t></r>" for text in ("the ", "plan "))
    text = f"<sp><p><r><t>See </t></r>{linked}<r><t>today</t></r></p></sp>"
    button = f"<sp><nvSpPr><cNvPr>{click}</cNvPr></nvSpPr><p><r><t>Go</t></r></p></sp>"
    outside = links(("hyperlink", "https://a.example")).replace("/>", ' TargetMode="External"/>')
    deck = {
        "ppt/presentation.xml": f'<p {relations}><sldIdLst><sldId r:id="r1"/></sldIdLst></p>',
        "ppt/_rels/presentation.xml.rels": links(("slide", "a.xml")),
        "ppt/a.xml": f"<sld {relations}>{text}{button}</sld>",
        "ppt/_rels/a.xml.rels": outside,
    }
    assert read_text("a.pptx", zipped(deck)) == (
        "See the plan (https://a.example) today\n\nGo (https://a.example)"
    )


def test_an_opendocument_text_keeps_headings_numbers_and_notes():
    content = """<d><list-style name="L"><number level="1" num-format="i" num-suffix=")"/>
    </list-style><body><text><tracked-changes><p>Gone</p></tracked-changes><h>Birds</h>
    <p>One<s/>wr<span>en</span><note><note-citation>1</note-citation><p>Shy</p></note></p>
    <list style-name="L"><list-item><p>Oak</p></list-item><list-item><p>Ash</p></list-item></list>
    </text></body></d>"""
    assert read("a.odt", zipped({"content.xml": content})).parts == [
        ("Birds", "# Birds\n\nOne wren [Note: Shy]\n\ni) Oak\nii) Ash")
    ]


def test_an_opendocument_sheet_repeats_values_but_not_emptiness():
    content = """<d><body><spreadsheet><table name="S">
    <table-row><c><p>Item</p></c><c><p>Low</p></c><c><p>High</p></c></table-row>
    <table-row number-rows-repeated="3"><c number-columns-repeated="16384"/></table-row>
    <table-row><c><p>Hat</p></c><c number-columns-repeated="2"><p>5%</p></c></table-row>
    <table-row number-rows-repeated="1048000"><c number-columns-repeated="16384"/></table-row>
    </table></spreadsheet></body></d>"""
    assert read("a.ods", zipped({"content.xml": content})).parts == [
        ("sheet S, rows 1-5", "Item; Low; High\nItem: Hat; Low: 5%; High: 5%")
    ]


def test_a_book_is_read_in_the_order_of_its_spine():
    book = {
        "META-INF/container.xml": '<c><rootfile full-path="b/book.opf"/></c>',
        "b/book.opf": """<p><item id="a" href="a.html"/><item id="z" href="z%201.html"/>
            <itemref idref="z"/><itemref idref="lost"/><itemref idref="a"/></p>""",
        "b/a.html": "<html><title>a.html</title><h1>Dusk</h1><p>Owls</p></html>",
        "b/z 1.html": "<h1>Dawn</h1><p>Larks</p>",
    }
    assert read("a.epub", zipped(book)) == (
        [("Dawn", "# Dawn\n\nLarks"), ("Dusk", "# Dusk\n\nOwls")],
        "Sections that are missing from the book: 2.",
    )


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"\ansicpg1251 \'c4\'ee\'ec", "Дом"),
        (r"\u-10179?\u-8704? na\'efve", "😀 naïve"),
        (r"{\strike 40}45 {\deleted old}m{\super 2}", "~~40~~ 45 m^2"),
        (r"{\header Draft}Owls{\footnote Barn owls} hunt", "Owls hunt\n\nDraft\n\nNote: Barn owls"),
        (
            r'{\field{\*\fldinst{HYPERLINK "https://a.example"}}{\fldrslt map}}',
            "map (https://a.example)",
        ),
    ],
)
def test_rtf_is_read_as_its_words_whatever_its_name(source, text):
    assert read("a.doc", rf"{{\rtf1\ansi {source}}}") == ([("", text)], "")


def test_a_pdf_keeps_what_was_typed_onto_it():
    writer = PdfWriter(clone_from=io.BytesIO(papers.pdf("Permit")))

    def field(kind, name, value):
        entries = {"/Subtype": "/Widget", "/FT": kind, "/T": name, "/V": value}
        return DictionaryObject(
            {
                NameObject(k): (NameObject if v[0] == "/" else TextStringObject)(v)
                for k, v in entries.items()
            }
        )

    box = (0, 0, 9, 9)
    for each in (
        field("/Tx", "Plot", "B-17"),
        field("/Btn", "Paid", "/Yes"),
        field("/Btn", "Shed", "/Off"),
        FreeText(text="Until June", rect=box),
        Text(text="Check this", rect=box),
    ):
        writer.add_annotation(0, each)
    writer.write(packed := io.BytesIO())
    assert read_text("a.pdf", packed.getvalue()) == (
        "Permit\n\nPlot: B-17\nPaid: ticked\nShed: not ticked\nUntil June\nComment: Check this"
    )


@pytest.mark.parametrize(
    ("pages", "text"),
    [
        ([r"the wheel-\nbarrow is"], "the wheelbarrow\nis"),
        (["the wheel-", "barrow is"], "the wheelbarrow\nis"),
        ([r"a well-\nknown Anglo-\nSaxon"], "a well-known\nAnglo-Saxon"),
        ([r"pre-\nand post-war, 10-\n12"], "pre-\nand post-war, 10-\n12"),
    ],
)
def test_a_pdf_joins_wrapped_words_and_keeps_real_hyphens(pages, text):
    assert read_text("a.pdf", papers.pdf(*pages)) == text


def test_rich_text_keeps_merged_cells_in_their_columns_and_marks_powers():
    rows = [
        r"\cellx1000\cellx2000\cellx3000 Day\cell Who\cell Hours",
        r"\clvmgf\cellx1000\cellx2000\cellx3000 Mon\cell Ida\cell 2",
        r"\clvmrg\cellx1000\cellx2000\cellx3000 \cell Al\cell 3",
        r"\cellx2000\cellx3000 Total\cell 5",
    ]
    table = "".join(rf"\trowd{row}\cell\row " for row in rows)
    assert read_text("a.rtf", rf"{{\rtf1 {table}\pard 10{{\super -3}} 1{{\super st}}}}").endswith(
        "Mon | Ida | 2\nMon | Al | 3\nTotal |  | 5\n\n10^-3 1st"
    )


def test_opendocument_keeps_form_values_struck_paragraphs_and_powers():
    content = """<d><style name="S"><paragraph-properties/>
    <text-properties text-line-through-style="solid"/></style>
    <style name="U"><text-properties text-position="super 58%"/></style>
    <body><text><forms><form><text id="a" current-value="B-17"/>
    <checkbox id="b" label="Paid" current-state="checked"/></form></forms>
    <p>Plot<control control="a"/></p><p><control control="b"/></p>
    <p style-name="S">No hens</p><p>10<span style-name="U">-3</span></p></text></body></d>"""
    assert read_text("a.odt", zipped({"content.xml": content})).split("\n\n") == (
        ["Plot B-17", "[x] Paid", "~~No hens~~", "10^-3"]
    )


def test_word_gives_what_was_chosen_in_a_list():
    choices = '<w:result w:val="1"/><w:listEntry w:val="Oak"/><w:listEntry w:val="Ash"/>'
    field = f"""<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:ddList>{choices}</w:ddList>
    </w:ffData></w:fldChar></w:r><w:r><w:instrText>FORMDROPDOWN</w:instrText></w:r>
    <w:r><w:fldChar w:fldCharType="end"/></w:r>"""
    assert read_text("a.docx", word(f"<w:p>{run('Wood: ')}{field}</w:p>")) == "Wood: Ash"


def test_a_slides_numbers_go_on_after_a_deeper_list():
    def write_list(inside):
        return f'<list style-name="L">{inside}</list>'

    oak, ash = (f"<list-item><p>{name}</p></list-item>" for name in ("Oak", "Ash"))
    lists = write_list(oak) + write_list(f"<list-item>{write_list(oak)}</list-item>{ash}")
    content = f"""<d><list-style name="L"><l level="1" num-format="1" num-suffix="."/></list-style>
    <body><presentation><page>{lists}</page></presentation></body></d>"""
    assert read_text("a.odp", zipped({"content.xml": content})).endswith("- Oak\n2. Ash")
