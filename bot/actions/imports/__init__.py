"""Importing history: from a path or an upload, for a person or a team."""
