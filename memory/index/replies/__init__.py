"""Which message each one replies to, and so which conversation it is in."""
