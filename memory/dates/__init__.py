"""Days and time zones as people write them in English, for search and reminders alike."""
