"""The format of a segment: for a few thousand texts, which of them hold each term.

A term is a word, a stem or a pair of neighbouring words, and is known by a 64-bit key. The key's first bits choose its
block. Each of its entries is 32 bits: a text's number in the segment, then a pair's position or any other's weight.
A weight depends on its own text alone, so that no rank can tell of a closed page.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from catalog.fulltext.inflections import stems
from catalog.fulltext.syntax import MIN_PREFIX

SHIFT = 19  # bits of an entry that follow the text's number
MAX_TEXTS = 1 << (32 - SHIFT)
PLACE = (1 << SHIFT) - 1
BODY = 512  # the position of a body's first word. A title's come before it.
IN_TITLE = 1 << (SHIFT - 1)  # a flag beside a weight
WEIGHT = IN_TITLE - 1
START_BITS = 16  # of a word's key, which its first letters decide. So one block has all the words with a prefix.

TEXTS = np.dtype([("id", "<i4"), ("title", "<i4"), ("body", "<i4"), ("language", "S3")])  # lengths are in words
NOTHING = np.zeros(0, np.uint32)

_KEY = np.dtype("<u8")
_ENTRY = np.dtype("<u4")
_BLOCK_BYTES = 12_000
_SPARE = 64  # positions left empty after a title or a body, so that no phrase runs on into the next
_MIXER = 0x9E3779B97F4A7C15
_USUAL_LENGTH = 650
_SATURATION = 1.2  # this and the next are as in BM25
_LENGTH_WEIGHT = 0.75
_TITLE_WEIGHT = 1.5


class Source(NamedTuple):
    id: int
    language: str
    title: str  # as `spaced` gives them
    body: str


class Terms(NamedTuple):
    keys: np.ndarray
    sizes: np.ndarray  # how many of the entries each has
    entries: np.ndarray


class Built(NamedTuple):
    texts: np.ndarray
    bits: int  # of a key, that choose its block
    blocks: list[bytes]


def _hashed(text: str, kind: bytes) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8, person=kind).digest())


def word_key(word: str) -> int:
    rest = 64 - START_BITS
    return _hashed(word[:MIN_PREFIX], b"start") >> rest << rest | _hashed(word, b"word") >> START_BITS


def stem_key(stem: str) -> int:
    return _hashed(stem, b"stem")


def pair_key(first: str, second: str) -> int:
    return (_hashed(first, b"first") * _MIXER + _hashed(second, b"second")) % 2**64


def weights(in_title: np.ndarray, in_body: np.ndarray, texts: np.ndarray, length: int = 1) -> np.ndarray:
    """Return the weight, in thousandths, of a term of this many words that each text holds so often."""
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT / _USUAL_LENGTH * texts["body"])
    of_title = (in_title > 0) * (_TITLE_WEIGHT + length / np.maximum(texts["title"], length))
    return (1 + 1000 * (in_body / (in_body + damping) + of_title)).astype(np.uint32)


def runs_in(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each run of equal values starts, and its length."""
    is_edge = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=is_edge[1:-1])
    edges = is_edge.nonzero()[0]
    return edges[:-1], edges[1:] - edges[:-1]


def distinct(values: np.ndarray) -> np.ndarray:
    """Return the different values, in order. `np.unique` hashes them, which takes many times as long."""
    ordered = np.sort(values)
    return ordered[runs_in(ordered)[0]]


def spread(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the numbers of all these ranges, end to end."""
    return np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())


class Block:
    """Its number of terms, their keys, where each one's entries end, the entries, and then its words, spelled out."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        size = int.from_bytes(data[:8], "little")
        self._keys = np.frombuffer(data, _KEY, size, 8)
        self._bounds = np.frombuffer(data, _ENTRY, size + 1, 8 + 8 * size)
        self._start = 12 + 12 * size

    def entries(self, key: int) -> np.ndarray:
        at = self._keys.searchsorted(np.uint64(key))
        if at == len(self._keys) or int(self._keys[at]) != key:
            return NOTHING
        first, end = self._bounds[at : at + 2].tolist()
        return np.frombuffer(self._data, _ENTRY, end - first, self._start + 4 * first)

    def entries_from(self, start: str) -> np.ndarray:
        """Return the entries of all the words that begin so."""
        total = int(self._bounds[-1])
        words = self._data[self._start + 4 * total :].decode().split(" ")  # empty for any other term
        is_wanted = np.array([word.startswith(start) for word in words[: len(self._keys)]], bool)
        return np.frombuffer(self._data, _ENTRY, total, self._start)[np.repeat(is_wanted, np.diff(self._bounds))]


def build(sources: Sequence[Source]) -> Built:
    """Index up to MAX_TEXTS texts."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    parts = []
    for source in sources:
        for text, most in ((source.title, BODY - _SPARE), (source.body, PLACE - BODY - _SPARE)):
            words = text.split()[:most]
            parts.append(np.fromiter(map(numbers.__getitem__, words), np.int32, len(words)))
    sizes = np.array([len(part) for part in parts])
    texts = np.zeros(len(sources), TEXTS)
    texts["id"] = [source.id for source in sources]
    texts["language"] = [source.language for source in sources]
    texts["title"] = sizes[::2]
    texts["body"] = sizes[1::2]
    firsts = (np.arange(len(sources))[:, None] << SHIFT) + [0, BODY]
    places = spread(firsts.ravel(), sizes)
    tokens = np.concatenate(parts)
    vocabulary = list(numbers)

    word_keys = np.array([word_key(word) for word in vocabulary], np.uint64)
    terms = [
        _weighed(word_keys, tokens, places, texts),
        _weighed(*_stemmed(vocabulary, tokens, texts), places, texts),
        _paired(vocabulary, tokens, places),
    ]
    keys, counts, entries = (np.concatenate(column) for column in zip(*terms, strict=True))
    order = keys.argsort()
    spelled = np.full(len(keys), "", object)
    spelled[: len(vocabulary)] = vocabulary
    merged = Terms(keys[order], counts[order], entries[spread((counts.cumsum() - counts)[order], counts[order])])
    bits = min(((4 * len(entries) + 13 * len(keys)) // _BLOCK_BYTES).bit_length(), START_BITS)
    return Built(texts, bits, list(_blocks(merged, spelled[order].tolist(), bits)))


def _stemmed(vocabulary: list[str], tokens: np.ndarray, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys of the stems, and which of them each token has in its text's language."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    stemmed = np.zeros_like(tokens)
    for language in np.unique(texts["language"]):
        is_in_it = np.repeat(texts["language"] == language, texts["title"] + texts["body"])
        own = tokens[is_in_it]
        used = np.flatnonzero(np.bincount(own))
        stem_of = np.zeros(len(vocabulary), np.int32)
        stem_of[used] = [numbers[stem] for stem in stems([vocabulary[n] for n in used.tolist()], language.decode())]
        stemmed[is_in_it] = stem_of[own]
    return np.array([stem_key(stem) for stem in numbers], np.uint64), stemmed


def _weighed(keys: np.ndarray, tokens: np.ndarray, places: np.ndarray, texts: np.ndarray) -> Terms:
    """Give each term an entry for each text that holds it. A token is the index of its term's key."""
    ordered = np.sort(tokens.astype(np.int64) << 32 | places)
    starts, totals = runs_in(ordered >> SHIFT)
    in_title = np.add.reduceat((ordered & PLACE) < BODY, starts, dtype=np.int32)
    firsts = ordered[starts]
    number = firsts >> SHIFT & (MAX_TEXTS - 1)
    entries = number << SHIFT | (in_title > 0) * IN_TITLE | weights(in_title, totals - in_title, texts.take(number))
    return Terms(keys, np.bincount(firsts >> 32, minlength=len(keys)), entries.astype("<u4"))


def _paired(vocabulary: list[str], tokens: np.ndarray, places: np.ndarray) -> Terms:
    firsts, seconds = (np.array([_hashed(w, kind) for w in vocabulary], np.uint64) for kind in (b"first", b"second"))
    at = np.flatnonzero(np.diff(places) == 1)
    keys = firsts[tokens[at]] * np.uint64(_MIXER) + seconds[tokens[at + 1]]
    order = keys.argsort()
    keys = keys[order]
    starts, sizes = runs_in(keys)
    ordered = np.sort(np.repeat(np.arange(len(starts)) << 32, sizes) | places[at[order]])
    return Terms(keys[starts], sizes, ordered.astype("<u4"))


def _blocks(terms: Terms, spelled: list[str], bits: int) -> Iterator[bytes]:
    lowest = np.array([number << (64 - bits) for number in range(1 << bits)], np.uint64)
    bounds = np.concatenate([[0], terms.sizes.cumsum()])
    for first, end in pairwise([*terms.keys.searchsorted(lowest).tolist(), len(terms.keys)]):
        yield b"".join(
            [
                (end - first).to_bytes(8, "little"),
                terms.keys[first:end].astype("<u8").tobytes(),
                (bounds[first : end + 1] - bounds[first]).astype("<u4").tobytes(),
                terms.entries[bounds[first] : bounds[end]].tobytes(),
                " ".join(spelled[first:end]).encode(),
            ]
        )
