"""Tags and filters that every template has."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from urllib.parse import urlencode

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from bot.assistant.scheduled import outbox
from bot.assistant.times.time_parser import When
from bot.core import markup, options
from bot.models import Person
from memory.dates.zones import format_clock
from webadmin import markdown

register = template.Library()
register.filter("markdown", markdown.render)
register.filter("linked", markdown.render_plain)
register.filter("safe_link", markup.check_link)

PLATFORMS = {"discord": "Discord", "slack": "Slack", "local": "Web", "api": "API"}
PLATFORMS |= {"chatgpt": "ChatGPT", "claude": "Claude", "orbit": "Orbit"}
FORMATS = {  # Of imports, where no session has that as its platform.
    "openclaw": "OpenClaw",
    "discord-chat-exporter": "DiscordChatExporter",
    "discord-package": "Discord data package",
    "always-on-memory": "Always-on memory agent",
}


@register.simple_tag(name="bot_name")
def get_bot_name() -> str:
    return options.get().name


@register.simple_tag(name="icon")
def render_icon(name: str) -> SafeString:
    sprite = static("site/vendor/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.inclusion_tag("parts/nav.html", takes_context=True, name="nav")
def render_nav_link(
    context: template.RequestContext, route: str, label: str, picture: str, key: str = ""
) -> dict[str, object]:
    address, here = reverse(route), context.request.path
    current = here == address if address == "/" else here.startswith(address)
    named = {"route": route, "label": label, "picture": picture, "key": key}
    return {"address": address, "current": current, **named}


@register.simple_tag(name="link")
def build_url(route: str, *arguments: str, **query: object) -> str:
    """Return a route's address, with those of the query's values that are not empty."""
    given = {name: value for name, value in query.items() if value}
    address = reverse(route, args=arguments)
    if given:
        return f"{address}?{urlencode(given)}"
    return address


@register.filter(name="repeat")
def describe_repeat(when: When) -> str:
    return when.describe_repeat(timezone.get_current_timezone())


@register.filter(name="when")
def format_time(at: datetime | None) -> SafeString | str:
    if not at:
        return ""
    at, now = timezone.localtime(at), timezone.localtime()
    days = {now.date(): "Today", now.date() - timedelta(days=1): "Yesterday"}
    day = days.get(at.date()) or dateformat.format(at, "j M" if at.year == now.year else "j M Y")
    clock = format_clock(at)
    shown, full = f"{day}, {clock}", f"{dateformat.format(at, 'l j F Y')}, {clock}"
    return format_html('<time datetime="{}" title="{}">{}</time>', at.isoformat(), full, shown)


@register.filter(name="figure")
def format_count(count: int) -> str:
    return f"{count:,}"


@register.filter(name="platform")
def format_platform(name: str) -> str:
    return (PLATFORMS | FORMATS).get(name, name.title())


@register.filter(name="hue")
def pick_hue(name: str) -> int:
    """Pick one of six colours, always the same for a name."""
    return sum(map(ord, name)) % 6


@register.filter(name="spaced")
def replace_underscores(name: str) -> str:
    return name.replace("_", " ")


@register.filter(name="pairs")
def list_pairs(mapping: Mapping[str, object]) -> list[tuple[str, object]]:
    """Return a mapping's items. In a template, `.items` would find a key of that name first."""
    return list(mapping.items())


@register.filter(name="arrivals")
def list_arrivals(person: object) -> Sequence[outbox.Arrival]:
    return outbox.list_waiting(person.main) if isinstance(person, Person) else []
