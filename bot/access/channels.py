"""The channels that have a space."""

from bot.access.people import make_folder_id
from bot.core import sql
from bot.events import Place
from bot.models import Channel
from memory import Space


def get_space(place: Place) -> Space:
    if place.platform == "slack" and (known := _find_registered(place)):
        return known  # Its folder keeps its name when Slack changes the channel's id.
    channel = make_folder_id(place.platform, place.channel).removeprefix(f"{place.platform}-")
    return Space.channel(make_folder_id(place.platform, place.team), channel)


def register(place: Place) -> Channel:
    """Register a channel before storing in it, or it can't be recalled from elsewhere."""
    name = place.name[:150]
    fields = {"platform": place.platform, "team": place.team, "channel": place.channel}
    channel = (
        _find(place)
        or Channel.objects.get_or_create(fields | {"name": name}, path=get_space(place).path)[0]
    )
    if name and name != channel.name:
        channel.name = name
        channel.save(update_fields=["name"])
    if (team_name := place.team_name[:150]) and team_name != channel.team_name:
        channel.team_name = team_name
        Channel.objects.filter(platform=place.platform, team=place.team).update(team_name=team_name)
    return channel


def is_listening(place: Place) -> bool:
    return (channel := _find(place)) is not None and channel.listening


def is_answering(place: Place) -> bool:
    return (channel := _find(place)) is not None and channel.answering


def format_name(name: str) -> str:
    return f"#{name}" if name else "a channel"


def _find(place: Place) -> Channel | None:
    return sql.load_first(Channel, "WHERE path = %s", get_space(place).path)


def _find_registered(place: Place) -> Space | None:
    statement = "SELECT path FROM bot_channel WHERE team = %s AND channel = %s AND platform = %s"
    found = sql.fetch(statement, place.team, place.channel, place.platform)
    return Space(found[0][0]) if found else None
