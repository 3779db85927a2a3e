"""Acting on memory in a conversation: routing, tools, deep recall, reminders and workflows."""
