"""What a reader's words ask for, as a tree."""

from dataclasses import dataclass

MIN_PREFIX = 3  # letters; the index keeps together the words that share so many


@dataclass(frozen=True)
class Word:
    """A folded word, in any of its inflections."""

    word: str


@dataclass(frozen=True)
class Phrase:
    """Exactly these folded words, next to each other."""

    words: tuple[str, ...]


@dataclass(frozen=True)
class Prefix:
    start: str


@dataclass(frozen=True)
class InTitle:
    part: Word | Phrase | Prefix


@dataclass(frozen=True)
class OnSites:
    ids: frozenset[int]


@dataclass(frozen=True)
class Not:
    part: "Node"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Node", ...]


Node = Word | Phrase | Prefix | InTitle | OnSites | Not | AllOf | AnyOf
