"""The channels that have a space."""

from django.db import connection

from bot.access.people import make_folder_id
from bot.events import Place
from bot.models import Channel
from memory import Space

# Every message asks this several times, and the ORM takes longer to write it than it takes to run.
_REGISTERED = "SELECT path FROM bot_channel WHERE team = %s AND channel = %s AND platform = %s"


def get_space(place: Place) -> Space:
    if place.platform == "slack" and (known := _find_registered(place)):
        return known  # Its folder keeps its name when Slack changes the channel's id.
    channel = make_folder_id(place.platform, place.channel).removeprefix(f"{place.platform}-")
    return Space.channel(make_folder_id(place.platform, place.team), channel)


def register(place: Place) -> Channel:
    """Register a channel before storing in it, or it can't be recalled from elsewhere."""
    name = place.name[:150]
    fields = {"platform": place.platform, "team": place.team, "channel": place.channel}
    channel, _ = Channel.objects.get_or_create(fields | {"name": name}, path=get_space(place).path)
    if name and name != channel.name:
        channel.name = name
        channel.save(update_fields=["name"])
    if (team_name := place.team_name[:150]) and team_name != channel.team_name:
        channel.team_name = team_name
        Channel.objects.filter(platform=place.platform, team=place.team).update(team_name=team_name)
    return channel


def is_listening(place: Place) -> bool:
    return Channel.objects.filter(path=get_space(place).path, listening=True).exists()


def is_answering(place: Place) -> bool:
    return Channel.objects.filter(path=get_space(place).path, answering=True).exists()


def format_name(name: str) -> str:
    return f"#{name}" if name else "a channel"


def _find_registered(place: Place) -> Space | None:
    with connection.cursor() as cursor:
        cursor.execute(_REGISTERED, [place.team, place.channel, place.platform])
        row = cursor.fetchone()
    return Space(row[0]) if row else None
