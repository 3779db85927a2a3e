"""Who is where, as the real SDK learns it from the stand-in."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from bot.access.directory import Member, Unreachable
from bot.platforms.slack import api
from bot.platforms.slack.directory import SlackDirectory, connect
from bot.platforms.slack.workspace import Workspace
from tests.support.harness import wait_until
from tests.support.standins.slack import BOT, TEAM


@pytest.fixture
def clock():
    return SimpleNamespace(now=0.0)


@pytest.fixture
def workspace(standin, clock):
    return Workspace(api.make_web_client(), lambda: clock.now)


@pytest.fixture
def directory(workspace):
    return SlackDirectory(workspace)


def readable(directory, user, channels):
    member = directory.get_member(TEAM, user)
    readers = directory.get_readers(TEAM, channels, about=user)
    return {id for id, gates in readers.items() if all(gate.admits(member) for gate in gates)}


def test_only_active_people_of_the_workspace_are_members(standin, directory):
    ada, guest = standin.user("ada"), standin.user("gil", guest=True)
    grid = standin.user("gia", outsider=True, enterprise_user={"teams": [TEAM]})
    assert directory.list_teams() == [TEAM]
    assert directory.get_member(TEAM, ada) == Member(ada)
    assert directory.get_member(TEAM, grid) == Member(grid)
    assert directory.get_member(TEAM, guest) == Member(guest, guest=True)
    assert directory.get_member("T0OTHER", ada) is None
    for user in (standin.user("oz", outsider=True), standin.user("del", deleted=True), "U0NOBODY"):
        assert directory.get_member(TEAM, user) is None


@pytest.mark.parametrize("others", [0, 20])
def test_people_read_public_channels_and_their_own_and_guests_only_their_own(
    standin, directory, others
):
    ada, bo, guest = standin.user("ada"), standin.user("bo"), standin.user("gil", guest=True)
    public, hosting = standin.channel("general", [bo]), standin.channel("help", [bo, guest])
    ours = standin.channel("ours", [ada, guest], private=True)
    unseen = standin.channel("unseen", [ada], private=True, invited=False)
    theirs = [standin.channel(f"theirs-{n}", [bo], private=True) for n in range(others + 1)]
    channels = [public, hosting, ours, unseen, standin.dm_channel(ada), *theirs]
    assert readable(directory, ada, channels) == {public, hosting, ours}
    assert readable(directory, guest, channels) == {hosting, ours}


def test_the_bot_does_not_count_when_channels_are_compared(standin, directory):
    ada, bo = standin.user("ada"), standin.user("bo")
    small = standin.channel("small", [ada], private=True)
    large = standin.channel("large", [ada, bo], private=True)
    readers = directory.get_readers(TEAM, [small, large])
    assert readers[large][0].admits_all_of(directory.get_viewers(TEAM, small).gate)
    assert not readers[small][0].admits_all_of(directory.get_viewers(TEAM, large).gate)
    assert not directory.get_viewers(TEAM, small).gate.admits(Member(BOT))


@pytest.mark.parametrize("size", [1, 30])
def test_a_channel_stands_apart_for_a_reason(standin, directory, size):
    staff = [standin.user(f"staff{n}") for n in range(size)]
    guest, outsider = standin.user("gil", guest=True), standin.user("oz", outsider=True)
    gone = standin.user("del", guest=True, deleted=True)
    reasons = {
        standin.channel("plain", [*staff, gone]): "",
        standin.channel("hosting", [*staff, guest]): "it has a guest",
        standin.channel("mixed", [*staff, outsider]): "it has a member from outside this workspace",
        standin.channel(
            "connect", staff, is_ext_shared=True
        ): "it is shared outside this workspace",
        standin.group_dm(staff): "it is a group DM",
    }
    assert {id: directory.get_viewers(TEAM, id).apart for id in reasons} == reasons


def test_admins_and_the_creator_moderate_channels_that_they_can_see(standin, directory):
    ada, bo, boss = standin.user("ada"), standin.user("bo"), standin.user("boss", admin=True)
    public = standin.channel("general", [ada, bo])
    private = standin.channel("ours", [ada, bo], private=True)
    assert [directory.moderates(TEAM, public, id) for id in (ada, bo, boss)] == [True, False, True]
    assert [directory.moderates(TEAM, private, id) for id in (ada, bo, boss)] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("others", [0, 20])
@pytest.mark.parametrize("told", [True, False])
def test_changes_hold_when_announced_or_within_a_minute(
    standin, workspace, directory, clock, others, told
):
    ada, bo = standin.user("ada"), standin.user("bo")
    public, private = standin.channel("a", [bo]), standin.channel("b", [ada, bo], private=True)
    rest = [standin.channel(f"c{n}", [bo], private=True) for n in range(others)]
    assert readable(directory, ada, [public, private, *rest]) == {public, private}
    standin.make_private(public)
    standin.leave(ada, private)
    clock.now += 1 if told else 31
    for id in (public, private) if told else ():
        workspace.invalidate(id)
    assert readable(directory, ada, [public, private, *rest]) == set()


def test_an_answer_that_was_overtaken_by_a_change_is_not_kept(standin, workspace, directory):
    ada = standin.user("ada")
    channel = standin.channel("general", [ada])
    released = standin.hold("conversations.info")
    with ThreadPoolExecutor() as pool:
        pool.submit(directory.get_viewers, TEAM, channel)
        wait_until(lambda: standin.called("conversations.info"))
        standin.make_private(channel)
        workspace.invalidate(channel)
        released.set()
    assert not directory.get_viewers(TEAM, channel).gate.admits_everyone


def test_an_answer_that_took_too_long_is_not_given(standin, directory, clock):
    channel = standin.channel("general", [standin.user("ada")])
    released = standin.hold("conversations.members")
    with ThreadPoolExecutor() as pool:
        viewers = pool.submit(directory.get_viewers, TEAM, channel)
        wait_until(lambda: standin.called("conversations.members"))
        clock.now += 31
        released.set()
    assert isinstance(viewers.exception(), Unreachable)


def test_failures_close_channels(standin, directory):
    ada = standin.user("ada")
    public, private = standin.channel("a", [ada]), standin.channel("b", [ada], private=True)
    standin.fail("conversations.info")
    assert directory.get_readers(TEAM, [public]) == {}
    standin.fail("conversations.members", times=2)
    assert directory.get_readers(TEAM, [public, private]).keys() == {public}
    with pytest.raises(Unreachable):
        directory.get_viewers(TEAM, private)
    standin.fail("users.info")
    assert directory.get_viewers(TEAM, public).apart == "not all of its members could be checked"
    assert directory.get_viewers(TEAM, public).apart == ""
    assert directory.get_viewers(TEAM, "C0NOWHERE") is None


def test_a_long_rate_limit_is_obeyed_without_waiting(standin, directory, clock):
    ada = standin.user("ada")
    standin.fail("users.info", "ratelimited", retry_after=20)
    for _ in range(3):
        with pytest.raises(Unreachable):
            directory.get_member(TEAM, ada)
    assert len(standin.called("users.info")) == 1
    clock.now += 20
    assert directory.get_member(TEAM, ada) == Member(ada)


def test_single_lookups_stand_in_for_a_listing_that_fails(standin, directory):
    ada = standin.user("ada")
    channels = [standin.channel(f"c{n}", [ada], private=True) for n in range(12)]
    standin.fail("conversations.list")
    standin.fail("users.conversations")
    assert readable(directory, ada, channels) == set(channels)


def test_a_large_workspace_takes_few_calls(standin, directory):
    staff = [standin.user(f"staff{n}") for n in range(3000)]
    everyone = standin.channel("everyone", [*staff, standin.user("gil", guest=True)])
    channels = [standin.channel(f"c{n}", staff[: n % 3 + 1], private=n > 99) for n in range(200)]

    def ask(_):
        return directory.get_viewers(TEAM, everyone).apart, len(
            readable(directory, staff[2], channels)
        )

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(ask, range(4))) == {("it has a guest", 100 + 33)}
    assert len(standin.calls) <= 13
    directory.get_readers(TEAM, channels)
    assert len(standin.calls) <= 13 + 40


def test_a_small_channel_does_not_have_a_large_workspace_listed_again(standin, directory, clock):
    staff = [standin.user(f"staff{n}") for n in range(2100)]
    team = standin.channel("team", staff[-12:])
    assert directory.get_viewers(TEAM, team).apart == ""
    pages = len(standin.called("users.list"))
    standin.users[staff[-1]]["is_restricted"] = True
    clock.now += 31
    assert directory.get_viewers(TEAM, team).apart == "it has a guest"
    assert len(standin.called("users.list")) == pages
    clock.now += 31
    standin.fail("users.info", "ratelimited", times=12, retry_after=60)
    assert directory.get_viewers(TEAM, team).apart == "it has a guest"


@pytest.mark.parametrize("token", ["", "xoxb-wrong"])
def test_without_a_good_token_slack_is_unreachable(standin, monkeypatch, token):
    monkeypatch.setenv("SLACK_BOT_TOKEN", token)
    directory = connect()
    with pytest.raises(Unreachable, match="SLACK_BOT_TOKEN"):
        directory.list_teams()
