"""The one model that holds every setting."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from pydantic import PrivateAttr, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource

from bot.core.options.assistant import (
    ChatModel,
    Conversations,
    Documents,
    Embeddings,
    Learning,
    Retention,
)
from bot.core.options.errors import SetupError
from bot.core.options.fields import InvalidValue, get_extra, to_variable
from bot.core.options.installation import Installation, Servers
from bot.core.options.platforms import Access, Discord, Slack


class Settings(
    Installation,
    Servers,
    Discord,
    Slack,
    Access,
    ChatModel,
    Embeddings,
    Conversations,
    Documents,
    Learning,
    Retention,
):
    """Every setting. One whose value is invalid raises `SetupError` when it is read."""

    _errors: dict[str, str] = PrivateAttr(default_factory=dict)  # By field name.

    @classmethod
    def read(cls, get_text: Callable[[str], str]) -> Self:
        """Build the settings from each variable's text. An invalid one doesn't affect the rest."""
        names = {to_variable(name): name for name in cls.model_fields}
        given: dict[str, Any] = {
            variable: text for variable in names if (text := get_text(variable))
        }
        try:
            return cls(**given)
        except ValidationError as error:
            causes = {
                str(each["loc"][0]): each.get("ctx", {}).get("error") for each in error.errors()
            }
        settings = cls(**{variable: given[variable] for variable in given.keys() - causes.keys()})
        for variable, cause in causes.items():
            name = names[variable]
            settings._errors[name] = cls._explain(name, cause)
            del vars(settings)[name]  # So that reading it reaches `__getattr__`.
        return settings

    def check(self) -> None:
        """Raise `SetupError` now for a value that would otherwise fail someone's message."""
        for name, message in self._errors.items():
            if not get_extra(type(self).model_fields[name], "checked_on_use"):
                raise SetupError(message)

    @classmethod
    def _explain(cls, name: str, cause: object) -> str:
        if not isinstance(cause, InvalidValue):
            return f"{to_variable(name)} is not valid: correct it or unset it."
        expected = cause.expected.format(default=cls.model_fields[name].default)
        return f"{to_variable(name)} is {cause.text!r}: set it to {expected}."

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Use only what `read` passes: the stock source would take a blank variable as set."""
        return (init_settings,)

    if not TYPE_CHECKING:  # Or mypy would accept a misspelled setting.

        def __getattr__(self, name: str) -> Any:
            if name in type(self).model_fields:
                raise SetupError(self._errors[name])
            return super().__getattr__(name)
