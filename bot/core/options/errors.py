"""The error for a wrong setting or installation."""


class SetupError(Exception):
    """A problem that only the operator can fix. The message is one sentence that says how."""
