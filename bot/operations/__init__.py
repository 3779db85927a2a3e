"""Running an installation: its saved settings, health, metrics and backups."""
