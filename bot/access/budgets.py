"""Daily token budgets, and the record of what each person and team has used."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from functools import partial
from typing import Any

from django.db.models import F, Q, Sum
from django.utils import timezone

from bot.access import model_keys
from bot.core import options, pools, services, sql
from bot.errors import Postponed
from bot.models import Identity, TokenPurpose, TokenUse
from memory import Space
from memory.model import Model, ModelError, ModelSettings, Usage
from memory.model.errors import ErrorKind
from memory.model.metered import MeteredModel
from memory.spaces import lookup

UPKEEP_SHARE = 0.8  # Background work stops here, so that the rest is left for answers.


def get_limits() -> dict[str, int]:
    """Return the daily token limits. 0 means no limit."""
    settings = options.get()
    return {
        "person": settings.daily_tokens_per_person,
        "team": settings.daily_tokens_per_team,
        "overall": settings.daily_tokens,
    }


def get_chat_model(speakers: Sequence[str], space: Space) -> Model | None:
    """Return the model for a person's turn. Their own key has no budget.

    `speakers` are their identities, the asker first.
    """
    if own := model_keys.get_settings(speakers):
        return model_keys.get_model(own)
    return _meter(services.get_model(), TokenPurpose.CHAT, speakers, space)


def get_media_model(speakers: Sequence[str], space: Space, name: str) -> Model | None:
    """Return another model of the same service, paid for as a turn is."""
    own = model_keys.get_settings(speakers)
    # Read afresh, since Azure puts the model's name in the address.
    named = (
        ModelSettings.read(lambda key: name if key == "ROSEMARY_MODEL" else options.get_text(key))
        if services.get_model()
        else None
    )
    if own:
        return model_keys.get_model(replace(named or own, name=name, api_key=own.api_key))
    return _meter(services.get_model(named), TokenPurpose.CHAT, speakers, space)


def get_upkeep_model(space: Space) -> Model | None:
    """Return the model for work on a space, counted against its person or its team.

    Raise `Postponed` while the space holds withdrawn words, which no model may be shown.
    """
    if (model := services.get_upkeep_model()) is None:
        return None
    if lookup.has_hidden(services.get_catalog(), space):
        raise Postponed("A deletion or an edit has yet to be saved, and learning waits for it.")
    linked = Identity.objects.filter(person__identities=space.owner).exclude(id=space.owner)
    speakers = [space.owner, *linked.values_list("id", flat=True)] if space.is_personal else []
    return _meter(model, TokenPurpose.UPKEEP, speakers, space)


def count_used_today(among: Q | None = None) -> int:
    today = TokenUse.objects.filter(among or Q(), day=timezone.now().date())
    return today.aggregate(used=Sum(F("input") + F("output")))["used"] or 0


def get_renewal_time() -> datetime:
    return datetime.combine(timezone.now().date() + timedelta(1), time(), UTC)


def anonymise(identity: str) -> None:
    """Take someone's id off their use of tokens, and keep the totals. Call in a transaction."""
    for use in TokenUse.objects.select_for_update().filter(identity=identity):
        _add(use, "")
        use.delete()


def _add(use: TokenUse, identity: str) -> None:
    row: dict[str, Any] = {
        "day": use.day,
        "identity": identity,
        "team": use.team,
        "purpose": use.purpose,
    }
    statement = (
        "UPDATE bot_tokenuse SET calls = calls + %s, input = input + %s, output = output + %s "
        "WHERE day = %s AND identity = %s AND team = %s AND purpose = %s"
    )
    while not sql.run(statement, use.calls, use.input, use.output, *row.values()):
        sql.insert(TokenUse(**row))


def _meter(
    model: Model | None, purpose: TokenPurpose, speakers: Sequence[str], space: Space
) -> Model | None:
    team = "" if space.is_personal else space.tenant.removeprefix("teams/")
    payers = {
        "person": Q(identity__in=speakers) if speakers else None,
        "team": Q(team=team) if team else None,
        "overall": Q(),
    }

    def allow() -> None:
        share = UPKEEP_SHARE if purpose == TokenPurpose.UPKEEP else 1
        for scope, limit in get_limits().items():
            if (
                limit
                and payers[scope] is not None
                and count_used_today(payers[scope]) >= limit * share
            ):
                whose = {"person": "Your", "team": "This team's"}.get(scope, "The")
                raise ModelError(
                    ErrorKind.BUDGET, f"{whose} token budget is used up until 00:00 UTC."
                )

    def count(usage: Usage) -> None:
        identity = speakers[0] if speakers else ""
        use = TokenUse(day=timezone.now().date(), team=team, purpose=purpose, calls=1)
        use.input, use.output = usage.input_tokens, usage.output_tokens
        _add(use, identity)

    if model is None:
        return None
    observe = partial(services.note_model_result, model)
    return MeteredModel(model, observe, allow, count, pools.step_aside)
