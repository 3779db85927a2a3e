"""Digests, and reminders for other people and for channels. Each is stored as a reminder."""
