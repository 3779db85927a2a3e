"""Settings saved on the site, in a group for the model and one for each platform."""

from collections.abc import Mapping

from django.utils import timezone

from bot.access import encryption, platforms
from bot.core import options, sql
from bot.models import Setting

_fetch_sealed = sql.prepare(lambda _: Setting.objects.values_list("group", "sealed"))


def has_changed(known: Mapping[str, str]) -> bool:
    """Tell, at little cost, whether a group has been saved since `load` returned this."""
    return dict(_fetch_sealed()) != known


def load() -> dict[str, str]:
    """Bring this process's options up to date. Return a mark for each group, new at each save."""
    rows = list(Setting.objects.all())
    before = _get_tokens()
    options.saved = {name: v for row in rows for name, v in encryption.decrypt(row.sealed).items()}
    for platform, tokens in _get_tokens().items():
        if tokens != before[platform]:
            platforms.set_directory(platform, None)
            platforms.set_history(platform, None)
    return {row.group: row.sealed for row in rows}


def save(group: str, values: Mapping[str, str]) -> None:
    """Replace the group. The environment's own values are not copied."""
    kept = {name: value for name, value in values.items() if value and not options.is_fixed(name)}
    fields = {"sealed": encryption.encrypt(kept), "saved": timezone.now()}
    Setting.objects.update_or_create(fields, group=group)
    load()


def _get_tokens() -> dict[str, list[str]]:
    return {
        platform: [*map(options.get_text, names)] for platform, names in platforms.TOKENS.items()
    }
