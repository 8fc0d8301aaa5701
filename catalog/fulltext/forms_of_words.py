"""The words in which one text says what a query asks for."""

from collections.abc import Iterator
from functools import cached_property

from catalog.fulltext.inflections import stems
from catalog.fulltext.syntax import AllOf, AnyOf, InTitle, Node, Phrase, Prefix, Word
from catalog.models import Words

_MAX_FORMS = 50  # of one prefix


class Forms:
    def __init__(self, query: Node | None, words: Words) -> None:
        self._query = query
        self._words = words
        self._of_leaves = {leaf: self._forms(leaf) for leaf in _sought(query, with_titles=True)}

    def marked(self, *, in_title: bool) -> list[str]:
        """Return the `spaced` phrases to mark in a title, or in a body."""
        leaves = _sought(self._query, with_titles=in_title)
        return list(dict.fromkeys(form for leaf in leaves for form in self._of_leaves[leaf]))

    def count_in(self, text: str) -> int:
        """Return how many of the query's terms a `spaced` part of the text holds."""
        return sum(any(form in text for form in forms) for forms in self._of_leaves.values())

    def answer(self, title: str, body: str, node: Node | None = None) -> bool:
        """Return whether a part of a matching text has the words. All else has been asked of the whole text."""
        match node or self._query:
            case AllOf(parts):
                return all(self.answer(title, body, part) for part in parts)
            case AnyOf(parts):
                return any(self.answer(title, body, part) for part in parts)
            case Word() | Phrase() | Prefix() as leaf:
                return any(form in title or form in body for form in self._of_leaves[leaf])
            case _:
                return True

    def _forms(self, leaf: Word | Phrase | Prefix) -> list[str]:
        if isinstance(leaf, Phrase):
            return [f" {' '.join(leaf.words)} "]
        if isinstance(leaf, Prefix):
            return [f" {word} " for word in self._vocabulary if word.startswith(leaf.start)][:_MAX_FORMS]
        (wanted,) = stems([leaf.word], self._words.text.language)
        return [f" {word} " for word, stem in zip(self._vocabulary, self._stems, strict=True) if stem == wanted]

    @cached_property
    def _vocabulary(self) -> list[str]:
        return list(dict.fromkeys(f"{self._words.title} {self._words.body}".split()))

    @cached_property
    def _stems(self) -> list[str]:
        return stems(self._vocabulary, self._words.text.language)


def has_words(query: Node) -> bool:
    return any(_sought(query, with_titles=False))


def _sought(node: Node | None, *, with_titles: bool) -> Iterator[Word | Phrase | Prefix]:
    """Yield the terms that a query asks for, and not those that it rules out."""
    if isinstance(node, AllOf | AnyOf):
        for part in node.parts:
            yield from _sought(part, with_titles=with_titles)
    elif isinstance(node, Word | Phrase | Prefix):
        yield node
    elif isinstance(node, InTitle) and with_titles:
        yield node.part
