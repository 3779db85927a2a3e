"""Reminders, confirmations, runs and posts that wait for their time."""
