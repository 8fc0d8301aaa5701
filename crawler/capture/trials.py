"""Learning by trial which of a capture's pages are worth rendering.

Pages with the same features are one kind. Each feature has credit for some renderings, and a page is wanted while any
of its features has some left. A rendering that brings nothing spends credit, and one that brings something earns it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from crawler.frontier import Candidate

SCRIPT_TRIALS = 3  # pages that are rendered for a new script; a new kind of element gets one
MAX_FRUITLESS_DETAILS = 15  # trials for an element alone, after which new elements are taken for chance names
REWARD = 5
STEADY_GAINS = 4  # of pages with one feature, each of another kind
MAX_CREDIT = 50
FIRST_RECHECK = 64  # of a kind's pages, this one is rendered in any case, and the one at each fourfold number
MAX_LESSONS = 3000


def is_script(feature: int) -> bool:
    """Return whether a feature stands for a script. The odd ones stand for kinds of element."""
    return feature % 2 == 0


@dataclass(eq=False)
class _Kind:
    features: frozenset[int]
    pages: dict[str, Candidate] = field(default_factory=dict)  # not yet rendered
    seen: int = 0
    rendered: int = 0
    gains: int = 0
    is_due: bool = False  # for a recheck


class Trials:
    """`lessons` are those of the site's last capture. Without `chooses`, every page is wanted.

    A seed is always wanted, and so is a page for which `insists` is true.
    """

    def __init__(
        self,
        lessons: Mapping[str, int],
        *,
        chooses: bool = True,
        insists: Callable[[Candidate], bool] = lambda page: False,
    ) -> None:
        self._insists = insists
        self._chooses = chooses
        # What brought nothing last time gets one more trial, since sites change.
        self._earlier = {int(feature): max(credit, 1) for feature, credit in lessons.items()}
        self._credit: dict[int, int] = {}
        self._gains: Counter[int] = Counter()
        self._cleared: set[int] = set()  # the features of pages that brought nothing
        self._fruitless_details = 0
        self._numbers: dict[frozenset[int], int] = {}
        self._kinds: list[_Kind] = []
        self._kind_of: dict[str, _Kind] = {}
        self._seeds: dict[str, Candidate] = {}  # and the pages that are insisted on
        self._wanted: dict[_Kind, None] = {}

    def __bool__(self) -> bool:
        """Return whether any page waits for the browser."""
        return bool(self._seeds or self._wanted)

    def __len__(self) -> int:
        return len(self._seeds) + sum(len(kind.pages) for kind in self._wanted)

    def __iter__(self) -> Iterator[Candidate]:
        """Yield the waiting pages: the seeds, and then the kinds that have had the fewest renderings."""
        yield from self._seeds.values()
        for kind in sorted(self._wanted, key=lambda kind: kind.rendered):
            yield from kind.pages.values()

    @property
    def has_pages(self) -> bool:
        """Return whether the capture has met any page that a browser might add to."""
        return bool(self._kinds)

    def number_of(self, features: frozenset[int]) -> int | None:
        return self._numbers.get(features)

    def add_kind(self, features: Iterable[int]) -> None:
        kind = _Kind(frozenset(features))
        self._numbers[kind.features] = len(self._kinds)
        self._kinds.append(kind)

    def add_page(self, page: Candidate, number: int) -> None:
        self.remove(page.url)
        kind = self._kind_of[page.url] = self._kinds[number]
        if page.is_seed or self._insists(page):
            self._seeds[page.url] = page
            return
        kind.pages[page.url] = page
        kind.seen += 1
        kind.is_due |= kind.seen >= FIRST_RECHECK and kind.seen.bit_count() == 1 and kind.seen.bit_length() % 2 == 1
        self._review(kind)

    def wants(self, url: str) -> bool:
        return url in self._seeds or self._kind_of.get(url) in self._wanted

    def has_gained(self, url: str) -> bool:
        """Return whether pages like this one are rendered because that has paid, and not only as a trial."""
        return any(self._gains[each] and self._credit_of(each) for each in self._kind_of[url].features)

    def remove(self, url: str) -> None:
        if kind := self._kind_of.pop(url, None):
            self._seeds.pop(url, None)
            kind.pages.pop(url, None)
            self._review(kind)

    def learn(self, url: str, *, brought_more: bool) -> None:
        """Take the result of a page's rendering."""
        kind = self._kind_of[url]
        self.remove(url)
        kind.rendered += 1
        kind.is_due = False
        if brought_more:
            self._reward(kind)
        else:
            self._spend(kind.features)
        for each in self._kinds:
            self._review(each)

    def lessons(self) -> dict[str, int]:
        """Return what the site's next capture should start from."""
        known = self._credit or self._earlier  # a capture that rendered nothing has learnt nothing
        richest = sorted(known.items(), key=lambda pair: -pair[1])[:MAX_LESSONS]
        return {str(feature): credit for feature, credit in richest}

    def _reward(self, kind: _Kind) -> None:
        """Credit the features that no fruitless page had, or all of them if there is no such feature."""
        kind.gains += 1
        for feature in kind.features - self._cleared or kind.features:
            # A kind's first gain is often what all its pages load, so it earns little.
            is_steady = kind.gains > 1 or self._gains[feature] >= STEADY_GAINS
            earned = REWARD if is_steady else int(not self._gains[feature])
            self._credit[feature] = min(self._credit_of(feature) + earned, MAX_CREDIT)
            self._gains[feature] += 1

    def _spend(self, features: frozenset[int]) -> None:
        self._fruitless_details += not any(is_script(each) and self._credit_of(each) for each in features)
        self._cleared |= features
        for feature in features:
            self._credit[feature] = max(self._credit_of(feature) - 1, 0)

    def _credit_of(self, feature: int) -> int:
        if feature in self._credit:
            return self._credit[feature]
        if feature in self._earlier:
            return self._earlier[feature]
        return SCRIPT_TRIALS if is_script(feature) else int(self._fruitless_details < MAX_FRUITLESS_DETAILS)

    def _review(self, kind: _Kind) -> None:
        if kind.pages and (not self._chooses or kind.is_due or any(map(self._credit_of, kind.features))):
            self._wanted[kind] = None
        else:
            self._wanted.pop(kind, None)
