"""Generates the settings reference: `python -m config.reference > docs/configuration.md`."""

import inspect

from pydantic.fields import FieldInfo

from bot.core.options.fields import Topic, get_extra
from bot.core.options.model import Settings

INTRODUCTION = """\
<!-- Generated from bot/core/options/: python -m config.reference > docs/configuration.md -->

# Configuration

Every setting is optional. They come from the environment, then `.env` in the working directory,
then `.env` in the home; the first to name a setting wins, even with an empty value. A `.env` may be
UTF-8, UTF-16 with a byte-order mark, or Windows-1252, and `${NAME}` in it is not expanded. Restart
after a change. `rosemary doctor` checks the result. A model or bot setting that is empty or unset
falls back to what was saved on the [Setup page](site.md#for-the-operator)."""


def render() -> str:
    """Return the page as Markdown, with a section for each topic."""
    topics = [base for base in Settings.__bases__ if issubclass(base, Topic)]
    return "\n\n".join([INTRODUCTION, *map(_render_topic, topics)]) + "\n"


def _render_topic(topic: type[Topic]) -> str:
    lines = [f"## {topic.model_config['title']}", ""]
    if topic.__doc__:
        lines += [inspect.cleandoc(topic.__doc__), ""]
    lines += ["| Variable | Default | Meaning |", "|---|---|---|"]
    for field in topic.model_fields.values():
        lines.append(f"| `{field.alias}` | {_render_default(field)} | {field.description} |")
    return "\n".join(lines)


def _render_default(field: FieldInfo) -> str:
    if text := get_extra(field, "default_text"):
        return str(text)
    if isinstance(field.default, bool):
        return "`on`" if field.default else "`off`"
    if isinstance(field.default, float):
        return f"`{field.default:g}`"
    return "" if field.default == "" else f"`{field.default}`"


if __name__ == "__main__":
    print(render(), end="")
