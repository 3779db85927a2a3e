"""Reading when something is to happen, from English and with no model."""
