"""The lock on stored files."""

from contextlib import AbstractContextManager

from core.locks import locked


def stores_locked() -> AbstractContextManager[None]:
    """Held while one file is checked, copied, replaced or removed, so that no copying can undo a removal."""
    return locked("stores")
