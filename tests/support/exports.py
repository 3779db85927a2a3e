"""Small exports in each product's shape, as dictionaries of path to content."""

import io
import json
import zipfile

GUILD = "700000000000000001"


def chatgpt(id, *turns, title="A chat", **fields):
    """People and the assistant take turns."""
    mapping, parent = {"root": {"id": "root", "message": None, "parent": None}}, "root"
    for number, text in enumerate(turns):
        message = {
            "author": {"role": "assistant" if number % 2 else "user"},
            "create_time": 1700000000.5 + number,
            "content": {"content_type": "text", "parts": [text]},
        }
        mapping[f"n{number}"] = {"id": f"n{number}", "message": message, "parent": parent}
        parent = f"n{number}"
    return {"id": id, "title": title, "mapping": mapping, "current_node": parent, **fields}


def claude(*messages):
    return {"uuid": "c1", "name": "A chat", "chat_messages": list(messages)}


def claude_turn(id, sender, text, second=0, **fields):
    at = f"2025-01-01T00:00:{second:02}Z"
    return {"uuid": id, "sender": sender, "text": text, "created_at": at, **fields}


def slack(team="T1", ada="U1", bo="U2", general="C1", board="G1"):
    def said(user, ts, text, **fields):
        return {"type": "message", "user": user, "ts": ts, "text": text, **fields}

    return {
        "users.json": [
            {"id": ada, "team_id": team, "name": "ada", "profile": {"display_name": "Ada"}},
            {"id": bo, "team_id": team, "name": "bo", "profile": {"display_name": ""}},
        ],
        "channels.json": [{"id": general, "name": "general", "members": [ada, bo]}],
        "groups.json": [{"id": board, "name": "board", "members": [ada]}],
        "general/2024-03-01.json": [
            said(ada, "1709280000.000100", f"The café offsite is in Wombatville, <@{bo}>"),
            said(bo, "1709280060.000100", "Who drives?", thread_ts="1709280060.000100"),
        ],
        "general/2024-03-02.json": [
            said(ada, "1709366400.000100", "I do", thread_ts="1709280060.000100"),
            said(bo, "1709366460.000100", "has joined", subtype="channel_join"),
        ],
        "board/2024-03-01.json": [said(ada, "1709280000.000100", "The merger is with Globex")],
    }


def discord_channel(id, name, text, type="GuildTextChat", **channel):
    message = {
        "id": str(int(id) + 500),
        "type": "Default",
        "timestamp": "2024-03-01T09:00:00.1234567+01:00",
        "content": text,
        "author": {"id": "700000000000000009", "name": "ada", "nickname": "Ada", "isBot": False},
    }
    return {
        "guild": {"id": GUILD, "name": "Book club"},
        "channel": {"id": id, "type": type, "name": name, **channel},
        "messages": [message],
    }


SAMPLES = {
    "chatgpt": {"conversations.json": [chatgpt("c1", "My café is in Wombatville", "Noted")]},
    "claude": {"conversations.json": [claude(claude_turn("m1", "human", "A café in Wombatville"))]},
    "slack": slack(),
    "discord-chat-exporter": {
        "general.json": discord_channel("700000000000000002", "general", "A café in Wombatville")
    },
    "discord-package": {
        "Konto/user.json": {"id": "700000000000000009", "username": "ada"},
        "Nachrichten/c700000000000000002/channel.json": {"id": "700000000000000002", "type": 1},
        "Nachrichten/c700000000000000002/messages.csv": "ID,Timestamp,Contents,Attachments\n"
        '1213000000000000001,2024-03-01 09:00:00,"A café,\nin Wombatville",\n',
    },
    "openclaw": {
        "SOUL.md": "You are a lobster.\n",
        "USER.md": "Name: Ada\n",
        "memory/2024-03-01-trip.md": "## Trip\nA café in Wombatville.\n",
    },
    "orbit": {
        "identity/user_profile.md": "### Editor\n\nHelix\n",
        "procedural/workflows.md": "## Workflow: Release\n\n1. Tag it\n\n---\n",
        "episodic/sessions/s1.md": "# Session: s1\n\n"
        + "### user - 2024-03-01T09:00:00\n\nA café in Wombatville\n\n" * 2,
    },
}


def encoded(content, encoding="utf-8", newline="\n"):
    if isinstance(content, bytes):
        return content
    text = (
        content if isinstance(content, str) else json.dumps(content, ensure_ascii=False, indent=1)
    )
    return text.replace("\n", newline).encode(encoding)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, encoded(content))
    return packed.getvalue()
