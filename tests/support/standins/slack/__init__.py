"""A Slack workspace on loopback: the Web API, Socket Mode and response_url.

    with SlackStandIn() as slack:                       # start the bot with slack.env
        ada = slack.user("ada")                         # ids are plain strings
        general = slack.channel("general", [ada])
        answer = slack.answer(slack.mention(ada, general, "Hello"))
        reply = slack.command(ada, general, "search hello")
        slack.fail("chat.postMessage", "ratelimited")   # the next call only

`violations` lists each rule of the service that the bot broke. `calls` and `posts` hold all it did.
"""

from tests.support.standins.slack.methods import BOT, TEAM, Post
from tests.support.standins.slack.workspace import SlackStandIn

__all__ = ["BOT", "TEAM", "Post", "SlackStandIn"]
