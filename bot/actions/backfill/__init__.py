"""Reading a listened channel's past, and what was said there while the bot was away."""
