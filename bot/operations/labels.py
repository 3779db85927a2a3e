"""What the operator's pages call jobs, spaces and teams, in place of their ids and paths."""

from collections.abc import Collection

from django.db.models import Max

from bot.access import audience
from bot.models import Channel, Identity, JobKind
from memory import Space

JOBS: dict[str, str] = {
    JobKind.VISIT: "Looking for hand edits",
    JobKind.ERASE: "Erasing",
    JobKind.DEPART: "Erasing a team that removed the bot",
    JobKind.IMPORT: "Importing history",
    JobKind.BACKFILL: "Reading a channel's past",
    JobKind.INBOX: "Reading the inbox",
    JobKind.DESCRIBE: "Describing documents",
    JobKind.LEARN_IMPORT: "Learning from an import",
    JobKind.EXPIRE: "Removing what has expired",
    JobKind.RECORD: "Keeping the team's record",
    JobKind.REFLECT: "Learning facts",
    JobKind.DISTIL: "Drawing lessons",
    JobKind.CONSOLIDATE: "Joining up facts",
    JobKind.COMPACT: "Summarising sessions",
    JobKind.EMBED: "Indexing by meaning",
    JobKind.SCRUB: "Clearing what was forgotten",
}


def name_job(kind: str) -> str:
    return JOBS.get(kind, kind.capitalize())


def name_teams() -> dict[str, str]:
    """Return each team's name by its folder's. One that has not given its name keeps its id."""
    teams = Channel.objects.values_list("platform", "team").annotate(Max("team_name"), Max("path"))
    return {
        Space(path).tenant.removeprefix("teams/"): name or f"{platform.title()} team {id}"
        for platform, id, name, path in teams
    }


def name_spaces(viewer: Identity, paths: Collection[str]) -> dict[str, str]:
    """Return each space's name by its path. One with no owner on record keeps its path.

    A channel's name can tell as much as its messages, so only its readers are given it.
    """
    names, teams = {path: path for path in paths}, name_teams() if paths else {}
    for identity in Identity.objects.filter(id__in=[path.removeprefix("users/") for path in paths]):
        names[identity.space.path] = f"{identity.name}'s private memory"
    found = Channel.objects.filter(path__in=paths)
    readable = audience.get_private_reach(viewer).names if found else {}
    for channel in found:
        team = teams.get(channel.space.tenant.removeprefix("teams/"))
        names[channel.path] = f"{readable.get(channel.space, 'A channel')} in {team}"
    return names
