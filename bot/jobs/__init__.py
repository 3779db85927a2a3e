"""Runs the queued jobs."""
