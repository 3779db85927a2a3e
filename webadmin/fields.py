"""The forms' fields. Each is optional, and takes a value that it can't read as a missing one."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.utils import timezone

MAX_DIGITS = 14


class TextField(forms.CharField):
    def __init__(self, *, strip: bool = True) -> None:
        super().__init__(required=False, strip=strip)
        self.validators.clear()  # Django refuses NUL, which memory's files can hold.


class MultilineField(TextField):
    """Text with Unix line ends. Browsers send CRLF."""

    def clean(self, value: Any) -> str:
        text: str = super().clean(value)
        return text.replace("\r\n", "\n")


class FlagField(TextField):
    """True if it has any value."""

    def clean(self, value: Any) -> bool:
        return bool(super().clean(value))


class ToggleField(TextField):
    """True unless its value is "no"."""

    def clean(self, value: Any) -> bool:
        return bool(super().clean(value) != "no")


class NumberField(TextField):
    """A whole number that is not negative, or else the default."""

    def __init__(self, *, default: int | None = 0) -> None:
        super().__init__()
        self.default = default

    def clean(self, value: Any) -> int | None:
        text = super().clean(value)
        if text.isascii() and text.isdigit() and len(text) <= MAX_DIGITS:
            return int(text)
        return self.default


class DayField(TextField):
    """An ISO date, as the time at which it starts or ends in the current time zone."""

    def __init__(self, *, end: bool = False) -> None:
        super().__init__()
        self.end = end

    def clean(self, value: Any) -> datetime | None:
        try:
            day = date.fromisoformat(super().clean(value))
            if self.end:
                day += timedelta(days=1)
        except (ValueError, OverflowError):
            return None
        return datetime.combine(day, time(), timezone.get_current_timezone())
