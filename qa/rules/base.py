"""What a rule is given, and what it answers."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from crawler.browser.js_detection import looks_script_built
from crawler.content.parking import VERY_SHORT
from qa.checks.completeness import Completeness
from qa.checks.evidence import Evidence
from qa.checks.sameness import capture_fingerprint, is_same, restore_fingerprint
from qa.checks.text import telling_words
from qa.models import Check, Code, Policy, Severity

MAX_LINES = 8
MAX_WORDS = 60
FEW_PAGES = 3


class Seen(NamedTuple):
    severity: Severity
    summary: str
    evidence: Sequence[str]
    remedy: str  # a key of qa.remedies.registry
    subject: str = ""  # what the remedy acts on


class Facts:
    """One capture, with its site's `history`: the checks of its earlier captures, the latest first.

    `engine` is the one that the site's profile names now.
    """

    def __init__(self, evidence: Evidence, policy: Policy, history: Sequence[Check], engine: str) -> None:
        self.evidence = evidence
        self.policy = policy
        self.history = history
        self.engine = engine
        self.completeness = Completeness(evidence)
        self.seen: dict[str, Seen] = {}  # by the rules that have run

    @property
    def is_stand_in(self) -> bool:
        """Return whether the front page is something other than the site. Its size and looks then say nothing."""
        wrong = (Code.SIGN_IN_FAILED, Code.FAILED, Code.BLOCKED, Code.PARKED, Code.SOFT_404)
        return any(self.seen[code].severity == Severity.SERIOUS for code in wrong if code in self.seen)

    @cached_property
    def is_built_by_scripts(self) -> bool:
        """Return whether the front page was not rendered, though its markup shows that scripts fill it."""
        front = self.evidence.front
        return bool(front and front.url not in self.evidence.rendered and looks_script_built(front.content))

    @property
    def is_empty_shell(self) -> bool:
        front = self.evidence.front
        is_little = front and len(front.text) < VERY_SHORT and len(self.evidence.pages) <= FEW_PAGES
        return bool(is_little) and self.is_built_by_scripts

    @cached_property
    def byte_count(self) -> int:
        return sum(row.size for row in self.evidence.files)

    @cached_property
    def words(self) -> set[str]:
        """Return the words that identify the site: its commonest, and the front page's first and last."""
        if self.is_built_by_scripts:  # its words were never seen
            return set()
        readings = (self.evidence.readings.get(row.url) for row in self.evidence.steady_sample)
        pages = [telling_words(f"{page.title} {page.text[:3000]} {page.text[-1000:]}") for page in readings if page]
        common = Counter(word for page in pages for word in page).most_common(MAX_WORDS)
        return {word for word, _count in common}.union(*(page[:20] + page[-20:] for page in pages[:1]))

    @cached_property
    def fingerprint(self) -> str:
        return capture_fingerprint(self.evidence)

    @cached_property
    def alike(self) -> list[Check]:
        """Return the checks of earlier captures that show the site itself, and have the same reach as this one."""
        reach = reach_of(self.evidence.settings)
        return [check for check in self.history if check.is_sound and check.reach == reach]

    @property
    def same_as(self) -> Check | None:
        """Return the check of the capture before this one, if the site has not changed since."""
        if not self.alike:
            return None
        before = self.alike[0]
        restore_fingerprint(before)
        return before if is_same(before.fingerprint, self.fingerprint) else None


Rule = Callable[[Facts], Seen | None]


def reach_of(settings: dict[str, object]) -> str:
    named = (settings.get(name, "") for name in ("scope", "max_hops", "linked_pages"))
    return " ".join(map(str, (*named, settings.get("engine", "plain"))))[:40]


def some(lines: Iterable[str]) -> list[str]:
    return list(islice(lines, MAX_LINES))


def serious_if(condition: object) -> Severity:
    return Severity.SERIOUS if condition else Severity.WARNING
