"""The ids of rows, as they come in addresses and forms."""

from collections.abc import Iterable

MAX_ID = 2**63 - 1  # what both databases can compare


def id_in(text: str) -> int:
    """Return the id that the text holds, or else 0, which no row has."""
    return int(text) if text.isascii() and text.isdecimal() and len(text) < len(str(MAX_ID)) else 0


def ids_in(texts: Iterable[str]) -> list[int]:
    return [pk for pk in map(id_in, texts) if pk]
