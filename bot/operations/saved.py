"""Settings saved on the site, in a group for the model and one for each platform."""

from collections.abc import Mapping
from datetime import datetime

from django.utils import timezone

from bot.access import encryption, platforms
from bot.core import options
from bot.models import Setting


def load() -> dict[str, datetime]:
    """Bring this process's options up to date, and return when each group was last saved."""
    rows = list(Setting.objects.all())
    before = _get_tokens()
    options.saved = {name: v for row in rows for name, v in encryption.decrypt(row.sealed).items()}
    for platform, tokens in _get_tokens().items():
        if tokens != before[platform]:
            platforms.set_directory(platform, None)
            platforms.set_history(platform, None)
    return {row.group: row.saved for row in rows}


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
