"""Long-term memory as Markdown files. Only what docs/python.md lists of these names is public."""

from memory.context.turn import Context
from memory.errors import StoreError
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.search.query import Hit
from memory.spaces.sessions import Session
from memory.store import Store

__all__ = ["Context", "Hit", "Item", "Session", "Space", "Store", "StoreError"]
