"""What the pages send. The rules that commands and the API share are checked in `bot`."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpRequest

from bot.access import platforms
from bot.actions.record import Verdict
from bot.errors import ErrorCode, Refused
from memory.spaces.instructions import Scope
from memory.spaces.preferences import KNOWN
from webadmin.fields import DayField, FlagField, MultilineField, NumberField, TextField, ToggleField

RUN_ACTIONS = ("resume", "pause", "cancel", "approve", "answer")


def read(request: HttpRequest, form_class: type[forms.Form]) -> dict[str, Any]:
    """Return the cleaned body of a POST, or the cleaned query of any other request."""
    if request.method == "POST":
        return validate(form_class(request.POST, request.FILES))
    return validate(form_class(request.GET))


def validate(form: forms.Form) -> dict[str, Any]:
    """Return the form's cleaned data, or refuse the request with its first error."""
    if not form.is_valid():
        first_errors = next(iter(form.errors.values()))
        raise Refused(ErrorCode.INVALID, str(first_errors[0]))
    return form.cleaned_data


def _make_choices(values: Iterable[str]) -> list[tuple[str, str]]:
    return [(each, each) for each in values]


class PagingForm(forms.Form):
    offset = NumberField()


class ItemForm(forms.Form):
    id = TextField()


class SwitchForm(forms.Form):
    name = forms.ChoiceField(choices=_make_choices(["listen", "backfill", "answers"]))
    words = forms.CharField(max_length=50)


class InstructionsForm(forms.Form):
    scope = forms.TypedChoiceField(choices=_make_choices(Scope), coerce=Scope)
    version = TextField()
    text = MultilineField()


class FilterForm(forms.Form):
    """Where and when. Both dates count as inside the period."""

    where = TextField()
    since = DayField()
    until = DayField(end=True)


# Signing in, and the account


class SignInForm(forms.Form):
    username = TextField()
    password = TextField(strip=False)


class PasswordForm(SignInForm):
    remove = FlagField()


class UnlinkForm(forms.Form):
    identity = TextField()


class TokenForm(forms.Form):
    label = TextField()


class ModelKeyForm(forms.Form):
    key = TextField()
    model = TextField()
    remove = FlagField()


class PauseForm(forms.Form):
    paused = ToggleField()


class ConfirmErasureForm(forms.Form):
    confirm = TextField()

    def clean_confirm(self) -> str:
        word: str = self.cleaned_data["confirm"]
        if word.lower() != "erase":
            raise forms.ValidationError("Type “erase” to confirm. Nothing was erased.")
        return word


# Chat and search


class MessageForm(forms.Form):
    message = MultilineField()
    session = TextField()
    retry = TextField()  # In place of a message, the id of one to answer again.


class SearchForm(FilterForm, PagingForm):
    q = TextField()
    kind = TextField()
    author = TextField()


class QuestionForm(SearchForm):
    deep = FlagField()


# Sessions


class SessionFilterForm(FilterForm, PagingForm):
    platform = TextField()
    state = TextField()


class TranscriptForm(forms.Form):
    offset = NumberField(default=None)
    around = TextField()


class RenameForm(forms.Form):
    title = TextField()


class ArchiveForm(forms.Form):
    archived = ToggleField()


class CompactForm(forms.Form):
    done = NumberField()


# Memories


class MemoryFilterForm(FilterForm, PagingForm):
    q = TextField()
    kind = TextField()
    category = TextField()
    entity = TextField()
    topic = TextField()
    tier = TextField()
    importance = NumberField()
    history = FlagField()


class RecordFilterForm(PagingForm):
    q = TextField()
    where = TextField()
    kind = TextField()
    state = TextField()


class VerdictForm(ItemForm):
    verdict = forms.TypedChoiceField(choices=_make_choices(Verdict), coerce=Verdict)


class FactForm(ItemForm):
    text = MultilineField()
    version = TextField()


class UndoForm(ItemForm):
    change = TextField()
    version = TextField()


class PinForm(ItemForm):
    pinned = ToggleField()


class DependentsForm(ItemForm):
    session = TextField()
    document = TextField()
    space = TextField()


class ForgetForm(ItemForm):
    leave = FlagField()  # The page is the item's own, and goes with it.


# The notebook


class EditorForm(forms.Form):
    space = TextField()
    version = TextField()
    text = MultilineField(strip=False)


class PreviewForm(forms.Form):
    text = TextField(strip=False)


class PreferencesForm(forms.Form):
    """Each preference, and under `was_` its value when the page was opened."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for key in KNOWN:
            self.fields[key] = TextField()
            self.fields[f"was_{key}"] = TextField()


# Files


class DocumentForm(PagingForm):
    space = TextField(strip=False)
    around = TextField()


class PasteForm(forms.Form):
    text = TextField()
    name = TextField()


class UploadForm(forms.Form):
    file = forms.FileField(allow_empty_file=True, error_messages={"required": "Choose a file."})
    purpose = TextField()
    upload = TextField()  # The id that a file's pieces share.
    offset = NumberField()
    more = FlagField()
    dry = FlagField()


# The agenda


class ReminderForm(forms.Form):
    words = TextField()


class TimeZoneForm(forms.Form):
    zone = TextField()


class StartRunForm(forms.Form):
    """The parameters' values come beside these, each under `value_` and its name."""

    workflow = TextField()
    when = TextField()


class RunActionForm(forms.Form):
    do = forms.ChoiceField(choices=_make_choices(RUN_ACTIONS))
    answer = TextField()


# The operator's pages


class PersonForm(forms.Form):
    person = TextField()


class InvitationForm(forms.Form):
    name = TextField()


class ModelSetupForm(ModelKeyForm):
    provider = TextField()
    address = TextField()


class PlatformSetupForm(forms.Form):
    """Every platform's settings, under their names in the environment."""

    check = FlagField()
    remove = FlagField()

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for names in platforms.TOKENS.values():
            self.fields.update({name: TextField() for name in names})
