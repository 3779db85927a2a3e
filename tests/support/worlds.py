"""Random teams on each platform, which know for themselves who can see what."""

from bot.access import platforms
from bot.events import Place, Speaker
from bot.platforms.discord import directory as discord_directory
from tests.support.standins.discord.servers import (
    CONNECT,
    HISTORY,
    MANAGE_MESSAGES,
    STAGE,
    TALK,
    TEXT,
    VIEW,
    VOICE,
)
from tests.support.standins.slack import TEAM
from tests.support.talking import Talker


class DiscordWorld:
    def __init__(self, discord, rng):
        self.rng, self.directory = rng, None
        self.users = {
            Talker(Speaker("discord", user.id, user.name)): user
            for user in map(discord.user, ["Ada", "Bo", "Cy", "Di"])
        }
        self.people, self.channels, self.roles = list(self.users), {}, {}
        for size in (5, 1):
            guild = discord.guild(
                everyone=TALK if rng.random() < 0.8 else TALK & ~VIEW, features=["GUESTS_ENABLED"]
            )
            self.roles[guild] = [guild.role(name, rng.choice([0, VIEW])) for name in "ab"]
            for user in list(self.users.values())[:4]:
                self._enrol(guild, user)
            for number in range(size):
                self._add(self._restrict(guild.channel(f"c{number}", TEXT, nsfw=number >= 3)))
            members = rng.sample(list(self.users.values()), 2)
            self._add(rng.choice(list(guild.channels.values())).thread("t", members))
            if size > 1:
                self._add_rarer_places(guild, members)
        self.refresh()

    def _add_rarer_places(self, guild, members):
        *_, adult, _ = guild.channels.values()
        self._add(adult.thread("adult", members))
        for type in (VOICE, STAGE):
            self._add(self._restrict(guild.channel(f"v{type}", type)))
        self._add(voice := guild.channel("lobby", VOICE))
        guest = guild.invite_guest("Gil", voice)
        self.people.append(person := Talker(Speaker("discord", guest.id, guest.name)))
        self.users[person] = guest

    def change(self):
        channel = self.rng.choice(list(self.channels.values()))
        user = self.rng.choice(list(self.users.values()))
        if user in channel.guild.guests or self.rng.random() < 0.1:
            (channel.parent or channel).mask()
        elif self.rng.random() < 0.4:
            self._enrol(channel.guild, user)
        elif channel.parent:
            channel.members = list(set(channel.members) ^ {user})
        else:
            self._restrict(channel)
        self.refresh()

    def refresh(self):
        self.close()
        self.directory = discord_directory.connect()
        platforms.set_directory("discord", self.directory)

    def close(self):
        if self.directory:
            self.directory.close()
        platforms.set_directory("discord", None)

    def promote(self, person):
        """Let them, like everyone, moderate each channel that they can see."""
        for channel in self.channels.values():
            channel.guild.everyone.permissions |= MANAGE_MESSAGES
        self.refresh()

    def write(self, person, place, text):
        """Post without telling the bot. Return the id and the link."""
        message = self.users[person].say(self.channels[place], text)
        return message.id, message.link

    def sees(self, person, place):
        return self.channels[place].allows(self.users[person], VIEW)

    def reads(self, person, place):
        return self.channels[place].allows(self.users[person], HISTORY)

    def is_open(self, place):
        channel = self.channels[place]
        denied = any(deny for _, deny in channel.overwrites.values())
        return not (channel.parent or denied) and channel.guild.everyone.permissions & VIEW

    def is_apart(self, place):
        return self.channels[place].type == VOICE

    def is_for_adults(self, place):
        channel = self.channels.get(place)
        return bool(channel and (channel.parent or channel).fields.get("nsfw"))

    def is_masked(self, place):
        channel = self.channels.get(place)
        return bool(channel and (channel.parent or channel).masked)

    def is_confined(self, person):
        """Discord doesn't say which channel a guest is in."""
        return person is self.people[4]

    def _add(self, channel):
        self.channels[Place("discord", channel.guild.id, channel.id, name=channel.name)] = channel

    def _enrol(self, guild, user):
        guild.join(user, *self.rng.sample(self.roles[guild], self.rng.randint(0, 2)))
        if self.rng.random() < 0.15:
            guild.remove(user)

    def _restrict(self, channel):
        rng, guild = self.rng, channel.guild
        channel.overwrites.clear()
        channel.masked = False
        who = rng.sample([*self.roles[guild], *self.users.values()], 2)
        if (chance := rng.random()) < 0.35:
            channel.make_private(*who)
        elif chance < 0.55:
            channel.overwrite(who[0], deny=rng.choice([VIEW, HISTORY]))
        elif chance < 0.85 and channel.type in (VOICE, STAGE):
            channel.overwrite(guild.everyone, deny=CONNECT).overwrite(who[0], allow=CONNECT)
        return channel


class SlackWorld:
    def __init__(self, team, rng):
        self.team, self.slack, self.rng = team, team.slack, rng
        self.people = [*map(team.person, ["Ada", "Bo", "Cy"]), team.person("Gil", guest=True)]
        self.people.append(team.person("Oz", outsider=True))
        self.channels = [
            team.channel(f"c{number}", *self._some(), private=rng.random() < 0.5)
            for number in range(6)
        ]
        group = self.slack.group_dm([each.speaker.id for each in self.people[:2]])
        self.channels.append(Place("slack", TEAM, group))

    def change(self):
        channel = self.rng.choice(self.channels[:-1]).channel
        if self.rng.random() < 0.3:
            self.slack.channels[channel]["is_private"] ^= True
        else:
            self.slack.members[channel] ^= {self.rng.choice(self.people).speaker.id}
        self.refresh()

    def refresh(self):
        self.team.refresh()

    def promote(self, person):
        self.slack.users[person.speaker.id]["is_admin"] = True
        self.refresh()

    def write(self, person, place, text):
        ts = self.slack.write(person.speaker.id, place.channel, text).ts
        link = f"https://acme.slack.com/archives/{place.channel}/p{ts.replace('.', '')}"
        return f"{place.channel}:{ts}", link

    def sees(self, person, place):
        public = not self.slack.channels[place.channel]["is_private"]
        inside = person.speaker.id in self.slack.members[place.channel]
        return inside or (public and person in self.people[:3])

    def reads(self, person, place):
        return self.sees(person, place) and person is not self.people[4]

    def is_open(self, place):
        return not self.slack.channels[place.channel]["is_private"]

    def is_apart(self, place):
        return place == self.channels[-1] or any(self.sees(p, place) for p in self.people[3:])

    def is_for_adults(self, place):
        return False

    def is_masked(self, place):
        return False

    def is_confined(self, person):
        return False

    def _some(self):
        staff = self.rng.sample(self.people[:3], self.rng.randint(1, 3))
        return staff + [each for each in self.people[3:] if self.rng.random() < 0.15]
