"""Reading messages back, page by page as Slack does."""

from base64 import b64decode, b64encode

from tests.support.standins.slack.methods import Methods
from tests.support.standins.slack.server import Refusal

TOMBSTONE = {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}


class History(Methods):
    longest_page = 999  # Slack may give fewer messages than were asked for.
    empty_pages = 0  # How many of the next pages hold nothing but a cursor.

    def reset(self):
        super().reset()
        self.longest_page, self.empty_pages = History.longest_page, 0

    def describe(self, post):
        """The message as history has it: with its thread's size, and a tombstone if deleted."""
        message = post.payload()
        if post.deleted:
            message = {"type": "message", "ts": post.ts} | TOMBSTONE
        if replies := self._replies(post):
            thread = {"reply_count": len(replies), "latest_reply": replies[-1].ts}
            message |= thread | {"thread_ts": post.ts}
        return message

    def api_conversations_history(self, call):
        """Newest first, without the replies that stayed in their threads."""
        posts = [
            post
            for post in self._listed_posts(call["channel"])
            if not post.thread or post.fields.get("subtype") == "thread_broadcast"
        ]
        return self._page_posts(_within(posts, call)[::-1], call, 100, newest_first=True)

    def api_conversations_replies(self, call):
        """Oldest first, from the opening message. A reply's own ts gives that reply alone."""
        for post in self._listed_posts(call["channel"]):
            if post.ts == call["ts"]:
                return self._page_posts([post, *_within(self._replies(post), call)], call, 1000)
        raise Refusal("thread_not_found")

    def _listed_posts(self, channel):
        if self.bot not in self.members[self._readable(channel, "history")]:
            raise Refusal("not_in_channel")
        posts = [post for post in self.posts if post.channel == channel and not post.only_for]
        return sorted((p for p in posts if not p.deleted or self._replies(p)), key=lambda p: p.ts)

    def _replies(self, root):
        return [
            post
            for post in self.posts
            if post.thread == root.ts and post.channel == root.channel
            if not (post.deleted or post.only_for)
        ]

    def _page_posts(self, posts, call, default, newest_first=False):
        size = min(int(call.get("limit") or default), self.longest_page)
        if cursor := call.get("cursor"):
            start = _read_cursor(cursor)
            posts = [p for p in posts if (p.ts <= start if newest_first else p.ts >= start)]
        if self.empty_pages:
            self.empty_pages, size = self.empty_pages - 1, 0
        page = {"messages": [self.describe(p) for p in posts[:size]], "has_more": size < len(posts)}
        if page["has_more"]:
            cursor = b64encode(f"next_ts:{posts[size].ts}".encode()).decode()
            page["response_metadata"] = {"next_cursor": cursor}
        return page


def _read_cursor(cursor):
    try:
        return b64decode(cursor).decode().removeprefix("next_ts:")
    except ValueError:
        raise Refusal("invalid_cursor") from None


def _within(posts, call):
    oldest, latest = call.get("oldest") or "0", call.get("latest") or "9"
    if call.get("inclusive") in {"1", "true", True}:
        return [post for post in posts if oldest <= post.ts <= latest]
    return [post for post in posts if oldest < post.ts < latest]
