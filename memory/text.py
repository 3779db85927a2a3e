"""Helpers for text from any source."""


def make_well_formed(text: str) -> str:
    """Replace each surrogate, which JSON can carry and UTF-8 cannot, with a question mark."""
    return text.encode(errors="replace").decode()
