"""Streams, statuses and suggested prompts, in a workspace that allows them."""

import re

from tests.support.standins.slack.history import History
from tests.support.standins.slack.methods import PING, Post
from tests.support.standins.slack.server import Refusal

LIMIT = 12_000
BROADCAST = re.compile(r"@(here|channel|everyone)|\]\([!@]")


class Agents(History):
    allows_agents = False  # Otherwise each of these methods is refused.

    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)
        self.statuses = {}  # What each thread shows now, by its ts.
        self.prompts = {}  # By channel.

    def api_chat_startstream(self, call):
        self._allow()
        channel = self._writable(call["channel"])
        for name in ("recipient_user_id", "recipient_team_id"):
            if self.kind(channel) != "im" and not call.get(name):
                raise Refusal(f"missing_{name}")
        post = Post(channel, self.bot, self.next_ts(), "", self._thread_of(call), streaming=True)
        post.fields["bot_id"] = "B0ROSEMARY"
        self._append(post, call)
        self.posts.append(post)
        return {"channel": channel, "ts": post.ts}

    def api_chat_appendstream(self, call):
        self._append(self._find_stream(call), call)
        return {"channel": call["channel"], "ts": call["ts"]}

    def api_chat_stopstream(self, call):
        post, below = self._find_stream(call), self._blocks(call.get("blocks"), 50)
        self._append(post, call)
        words = {"type": "rich_text_section", "elements": [{"type": "text", "text": post.text}]}
        post.blocks = [{"type": "rich_text", "elements": [words]}, *below]
        post.streaming = False
        return {"channel": post.channel, "ts": post.ts}

    def api_agents_sessions_setstatus(self, call):
        self._allow("assistant:write")
        if call["status"] not in {"active", "processing", "suspended", "closed"}:
            raise Refusal("invalid_arguments")
        self.statuses[self._thread_of(call)] = call["status"]
        return {}

    def api_assistant_threads_setstatus(self, call):
        self._allow()
        self.statuses[self._thread_of(call)] = call["status"]
        return {}

    def api_assistant_threads_setsuggestedprompts(self, call):
        self._allow("assistant:write")
        prompts = call["prompts"]
        if len(prompts) > 4 or any(each.keys() != {"title", "message"} for each in prompts):
            raise Refusal("invalid_arguments")
        self.prompts[call["channel_id"]] = prompts
        return {}

    def press_stop(self, user, post):
        """Press the stop button in the post's thread. Slack ends the streams, and no more."""
        thread = post.thread or post.ts
        live = [each for each in self.posts if each.thread == thread and each.streaming]
        for each in live:
            each.streaming = False
        where = {"channel": post.channel, "thread_ts": thread, "user": user}
        stopped = {"streaming_message_ts": [each.ts for each in live]}
        self.event({"type": "agent_session_stopped"} | where | stopped)

    def _allow(self, scope="chat:write"):
        if not self.allows_agents:
            raise Refusal("access_denied")
        self._need(scope)

    def _thread_of(self, call):
        where = (call.get("channel") or call["channel_id"], call.get("thread_ts"))
        if not any((post.channel, post.ts) == where for post in self.posts):
            raise Refusal("invalid_thread_ts")
        return call["thread_ts"]

    def _find_stream(self, call):
        self._allow()
        if not (post := self._own(call)).streaming:
            raise Refusal("message_not_in_streaming_state")
        return post

    def _append(self, post, call):
        added = call.get("markdown_text", "")
        if len(added) > LIMIT:
            raise Refusal("msg_too_long")
        post.text += added
        if PING.search(post.text) or BROADCAST.search(post.text):
            self.violations.append(f"a ping in {post.text!r}")
