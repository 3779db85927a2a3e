import pytest

from memory.dates import zones


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("europe/london", "Europe/London"),
        ("London", "Europe/London"),
        (" America / New York ", "America/New_York"),
        ("são paulo", "America/Sao_Paulo"),
        ("Buenos Aires", "America/Argentina/Buenos_Aires"),
        ("PST", "America/Los_Angeles"),
        ("EST", "America/New_York"),
        ("Pacific Standard Time", "America/Los_Angeles"),
        ("Central European Summer Time", "Europe/Berlin"),
        ("Germany", "Europe/Berlin"),
        ("Asia/Calcutta", "Asia/Calcutta"),
        ("UTC+2", "UTC+02:00"),
        ("GMT -3:30", "UTC-03:30"),
        ("+0545", "UTC+05:45"),
        ("utc", "UTC"),
        ("Bogotá", "America/Bogota"),
        ("America/New-York", "America/New_York"),
        ("Eastern Time (US & Canada)", "America/New_York"),
        ("(UTC+01:00) Berlin", "Europe/Berlin"),
        ("Paris, France", "Europe/Paris"),
    ],
)
def test_a_zone_is_read_in_its_usual_spellings_and_its_name_loads(words, name):
    assert str(zones.parse(words)) == name
    assert zones.load(name) == zones.parse(words)


@pytest.mark.parametrize(
    "words",
    [
        "",
        "Mars",
        "UTC+25",
        "Australia",
        "Canada",
        "Georgia",
        "../x",
        "London, Ontario",
        "Tokyo (UTC+1)",
    ],
)
def test_what_is_not_one_zone_is_none(words):
    assert zones.load(words) is None
