"""The search path. The whole state is the query string, whose order is the order of the choices."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import parse_qsl, quote_plus, urlencode

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from access.policy.decision import Viewer, visible_collections
from catalog.drill.columns import Column, name_column
from catalog.drill.facets import FIELD_PREFIX, Facet, Value
from catalog.drill.keywords import keywords_in
from catalog.drill.layouts import Level
from collection.models import Collection, ProducerType
from core.text import folded

if TYPE_CHECKING:
    from catalog.drill.rows import Rows

MAX_STEPS = 20
KEPT = ("sort", "per_page")  # from step to step
_TRACKERS = ("fbclid", "gclid")  # which other sites add to links
NOT_STEPS = (*KEPT, *_TRACKERS, "page", "page_size", "all", "format")


class Option(NamedTuple):
    value: str
    label: str
    total: int
    href: str


class Offer(NamedTuple):
    key: str
    label: str
    options: list[Option]
    left_out: int  # the rarest options, of a facet that has many
    whole: str  # the address that shows them too


@dataclass
class Step:
    key: str
    value: str
    label: str
    shown: str
    count: int
    href: str = ""  # back to this step
    without: str = ""  # the search less this step


class Drill:
    """A drill search within a collection, or across all of them if the collection is None.

    Pages call a producer type a kind of site. The API and CSV files keep the name that programs know.
    """

    def __init__(self, viewer: Viewer, collection: Collection | None, query: str, *, for_api: bool = False) -> None:
        from catalog.drill.rows import Rows

        self.viewer = viewer
        pairs = [(key, value.strip()) for key, value in parse_qsl(query) if value.strip()]
        self.settings = {key: value for key, value in pairs if key in NOT_STEPS}
        choices = _in_order([pair for pair in pairs if pair[0] not in NOT_STEPS and not pair[0].startswith("utm_")])
        self._is_too_long = len(choices) > MAX_STEPS
        choices = choices[:MAX_STEPS]
        self.producer_type: ProducerType | None = None
        self._is_for_readers = not for_api and self.settings.get("format") != "csv"
        self.levels = self._levels(viewer, collection, dict(reversed(choices)))
        self._facets = {key: facet for level in self.levels for key, facet in level.possible_facets.items()}
        self.unknown = list(dict.fromkeys(key for key, _value in choices if key != "q" and key not in self._facets))
        self.columns = [name_column(), *self.levels[-1].columns]
        self._choose_order()
        self.keywords = " ".join(value for key, value in choices if key == "q")
        self.unreadable = ""  # why the keywords cannot be run
        self.rows = Rows.public(viewer, collection, self._keyword_filter())
        self.total = len(self.rows)
        self.steps: list[Step] = []
        for key, value in choices:
            if key not in self.unknown and not (key == "q" and any(step.key == "q" for step in self.steps)):
                self.steps.append(self._take(key, value))
        self.count = len(self.rows)
        for index, step in enumerate(self.steps):
            step.href = self.href(self.steps[: index + 1])
            step.without = self.href(
                other for other in self.steps if other is not step and not _depends_on(other, step)
            )

    def href(self, steps: Iterable[Step] | None = None, **settings: object) -> str:
        """Return the query string of these steps, or else of the present ones. A setting of "" is dropped."""
        pairs = [(step.key, step.value) for step in (self.steps if steps is None else steps)]
        if steps is not None and not self._sort_lasts(pairs):
            settings = {"sort": ""} | settings
        kept = {key: self.settings.get(key) for key in KEPT} | settings
        return "?" + urlencode([*pairs, *((key, value) for key, value in kept.items() if value)])

    @property
    def facets(self) -> list[Facet]:
        """Return the facets still to choose from: the producer type's own, then those across collections."""
        outer = self.levels[0].facets if self.levels[0].collection is None else []
        chosen = {step.key for step in self.steps}
        keys = dict.fromkeys(facet.key for facet in [*self.levels[-1].facets, *outer] if facet.key not in chosen)
        return [self._facets[key] for key in sorted(keys, key=lambda key: bool(outer) and key == "letter")]

    def offers(self) -> list[Offer]:
        offers = map(self._offer, self.facets) if self.rows else ()
        return [offer for offer in offers if offer.options]

    def remarks(self) -> list[str]:
        """Return messages about the parts of the address that were ignored."""
        remarks = [self.unreadable] if self.unreadable else []
        if self.unknown:
            names = ", ".join(f"“{Truncator(key).chars(40)}”" for key in self.unknown)
            remarks.append(_("These sites cannot be narrowed by %(names)s.") % {"names": names})
            if labels := ", ".join(f"{facet.label} ({facet.key})" for facet in self.facets):
                remarks.append(_("You can narrow them by: %(labels)s.") % {"labels": labels})
        if self._unknown_sort:
            name = Truncator(self._unknown_sort).chars(40)
            remarks.append(_("There is no column “%(name)s” to sort by.") % {"name": name})
        if self._is_too_long:
            remarks.append(_("A search has %(most)d steps at most.") % {"most": MAX_STEPS})
        return remarks

    def ordered(self) -> "Rows":
        return self.sort.sort(self.rows, is_descending=self.is_descending)

    def _keyword_filter(self) -> Q:
        try:
            return keywords_in(self.keywords, self.viewer, self.levels[-1].collection)
        except ValidationError as error:
            self.unreadable = error.messages[0]
            return Q(pk=0)

    def _levels(self, viewer: Viewer, collection: Collection | None, chosen: dict[str, str]) -> list[Level]:
        levels = []
        if collection is None:
            collections = list(visible_collections(viewer).only("slug", "title", "launched_at"))
            levels.append(Level(None, collections=collections))
            collection = _with_slug(collections, chosen.get("collection", ""))
        if collection:
            types = list(collection.producer_types.only("collection", "slug", "name", "definition", "launched_at"))
            if not collection.launched_at and collection.pk != viewer.launched_collection:
                types = [kind for kind in types if kind.launched_at]
            levels.append(Level(collection, types=types, for_readers=self._is_for_readers))
            if kind := _with_slug(types, chosen.get("type", "")):
                levels.append(Level(collection, kind))
                self.producer_type = kind
        return levels

    def _choose_order(self) -> None:
        asked = self.settings.get("sort", "name")
        known = {column.key: column for column in self.columns}
        self.sort: Column = known.get(asked.removeprefix("-"), self.columns[0])
        self.is_descending = asked == f"-{self.sort.key}"
        self._unknown_sort = "" if asked.removeprefix("-") in known else self.settings.pop("sort")

    def _sort_lasts(self, pairs: list[tuple[str, str]]) -> bool:
        """Return whether the order still applies. Changing the collection or producer type changes the columns."""
        changed = {step.key for step in self.steps} ^ dict(pairs).keys()
        return self.sort.key == "name" or not changed & {"collection", "type"}

    def _take(self, key: str, text: str) -> Step:
        if key == "q":
            label, value = _("Keywords"), Value(self.keywords, self.keywords)
            self.rows = self.rows.matching()
        else:
            label = _("Name begins with") if key == "letter" else self._facets[key].label
            value, self.rows = self._facets[key].narrow(self.rows, text)
        return Step(key, value.value, label, value.label, len(self.rows))

    def _offer(self, facet: Facet) -> Offer:
        counts, left_out = facet.options(self.rows, is_whole=self.settings.get("all") == facet.key)
        # Every option's address is the same but for its value.
        before, _mark, after = self.href([*self.steps, Step(facet.key, "\0", "", "", 0)]).rpartition("%00")
        options = [Option(*value, n, before + quote_plus(value.value) + after) for value, n in counts.items()]
        return Offer(facet.key, facet.label, options, left_out, self.href(all=facet.key))


def _with_slug(items: Iterable[Any], slug: str) -> Any:
    return next((item for item in items if folded(item.slug) == folded(slug)), None)


def _parents(key: str) -> tuple[str, ...]:
    if key.startswith(FIELD_PREFIX):
        return ("collection", "type")
    return ("collection",) if key == "type" else ()


def _depends_on(step: Step, other: Step) -> bool:
    return other.key in _parents(step.key)


def _in_order(choices: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the choices in their order, except that a producer type always comes before its own facets."""
    ordered: dict[tuple[str, str], None] = {}
    for key, value in list(dict.fromkeys(choices))[: MAX_STEPS + 1]:
        ordered |= dict.fromkeys(pair for parent in _parents(key) for pair in choices if pair[0] == parent)
        ordered[key, value] = None
    return list(ordered)
