"""Powers, struck-out words and tables in a PDF."""

from tests.support.papers import pdf, read, read_text


def put(text, x, y, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n".encode()


def row(y, *cells):
    return b"".join(put(text, 20 + 90 * at, y) for at, text in enumerate(cells) if text)


def test_a_power_and_a_struck_number_are_not_run_into_their_neighbours():
    power = put("10", 20, 200) + put("3", 31, 204, size=6)
    struck = put("900", 20, 180) + b"20 183 m 37 183 l S\n" + put("950", 37, 180)
    underlined = put("Paid", 20, 160) + b"20 158.5 20 0.5 re f\n"
    assert read_text("a.pdf", pdf(power + struck + underlined)) == "10^3\n~~900~~ 950\nPaid"


def test_a_table_keeps_its_columns_through_blanks_wrapped_cells_and_pages():
    first = row(280, "Name", "Room", "Phone") + row(260, "Ida", "", "318")
    first += row(240, "Jo van") + put("Roe", 20, 228) + row(240, "", "12", "319")
    second = row(280, "Al", "14", "320") + put(
        "Ask at the desk in the hall for any other.", 20, 250
    )
    header = "Name | Room | Phone\n--- | --- | ---\n"
    assert read("a.pdf", pdf(first, second)).parts == [
        ("page 1", f"{header}Ida |  | 318\nJo van Roe | 12 | 319"),
        ("page 2", f"{header}Al | 14 | 320\n\nAsk at the desk in the hall for any other."),
    ]


def test_lists_fields_and_prose_are_not_taken_for_tables():
    page = row(280, "1.", "Name") + row(260, "2.", "40") + row(240, "3.", "50")
    fields = row(280, "Name:", "Ida") + row(260, "Age:", "40") + row(240, "Room:", "12")
    prose = row(280, "A name", "or a") + put("line that runs on across the whole page", 20, 268)
    assert "|" not in read_text("a.pdf", pdf(page, fields, prose + row(256, "up to", "40")))
