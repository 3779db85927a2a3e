"""A changed file of the same name, from the same person. The earlier one is kept, out of search."""

from dataclasses import replace
from itertools import chain

from memory.documents import copies, library
from memory.documents.library import Document, DocumentState, Origin
from memory.formats.items import Item, get_current_second, write_time
from memory.index.catalog import Catalog
from memory.index.terms import split_words
from memory.kinds import ItemKind
from memory.spaces import facts, lookup
from memory.upkeep import corrections, derivation

FILES = {Origin.UPLOAD, Origin.ATTACHMENT, Origin.INBOX}
UNNAMED = {"message.txt", "untitled", "untitled.txt"}  # What the platforms call pasted text.
LEAST_SHARED = 0.5  # Of the shorter file's words.


def replace_earlier(catalog: Catalog, document: Document, origin: str) -> bool:
    """Take the document's earlier versions out of search. Return whether it had any."""
    if origin not in FILES or document.name.lower() in UNNAMED:
        return False
    earlier = [
        each
        for each in _list_namesakes(catalog, document)
        if _is_version(catalog, each, document, origin)
    ]
    for each in earlier:
        items = _set_until(catalog, each, write_time(get_current_second()))
        derived = chain.from_iterable(derivation.find_descendants(catalog, items))
        corrections.withdraw(catalog, [item for item in derived if item.kind == ItemKind.INSIGHT])
        library.save(catalog, replace(each, replaced_by=document.id))
    return bool(earlier)


def bring_back(catalog: Catalog, document: Document) -> Document:
    _set_until(catalog, document, None)
    return library.save(catalog, replace(document, replaced_by=""))


def _list_namesakes(catalog: Catalog, document: Document) -> list[Document]:
    """Return the speaker's other files of that name.

    They are found in the index, as reading every card for each new file would be quadratic.
    """
    with catalog.open_index(document.space) as index:
        table, opening = index.table, f"{document.speaker}\n{document.name}"
        rows = lookup.find_document_rows(table, document.space)
        ids = [
            table.files[file].split("/")[-2]
            for file, author in zip(
                table.rows["file"][rows], table.rows["author"][rows], strict=True
            )
            if table.authors.names[author].startswith(opening)
        ]
    found = (library.get(catalog, document.space, id) for id in ids if id != document.id)
    return [each for each in found if each and each.name == document.name]


def _is_version(catalog: Catalog, old: Document, new: Document, origin: str) -> bool:
    if old.state != DocumentState.READY or old.replaced_by or old.origin not in FILES:
        return False
    if old.origin == origin == Origin.INBOX or (
        origin == Origin.ATTACHMENT and old.link == new.link != ""
    ):
        return False  # The inbox tracks its own files, and one message may hold two of a name.
    if any(each.speaker != new.speaker for each in copies.list_postings(catalog, old)):
        return False
    if origin == Origin.UPLOAD:
        return True
    # Nobody may be told of this one, and names such as "log.txt" are used again for other things.
    a, b = (_list_words(catalog, each) for each in (old, new))
    return len(a & b) >= LEAST_SHARED * min(len(a), len(b))


def _list_words(catalog: Catalog, document: Document) -> set[str]:
    parts = library.read_parts(catalog, document.space, document.id)
    return {word for part in parts for word in split_words(part.text)}


def _set_until(catalog: Catalog, document: Document, until: str | None) -> list[Item]:
    return library.revise(catalog, document, lambda item: facts.merge_details(item, until=until))
