"""What a dataset is of, and who may have one."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, urlencode

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from access.models import Audience
from access.policy.decision import PUBLIC, Viewer, visible_collections
from access.policy.listings import shown_listings
from catalog.drill.facets import FIELD_PREFIX
from catalog.drill.path import NOT_STEPS, Drill
from catalog.fulltext.filters import SearchForm
from catalog.fulltext.versions import matching_versions
from collection.models import Collection, Site
from collection.permissions import Ability, Visitor, collections_for
from core.db.id_lists import among, ids_of
from core.text import printable

MAX_QUERY = 4000
_IGNORED = (*NOT_STEPS, "split")  # they change how results are shown, and not which


def offered_to(user: Visitor) -> QuerySet[Collection]:
    """Return the collections whose datasets the user may download."""
    allowed = Q(policy_details__datasets=Audience.EVERYONE) | Q(pk__in=collections_for(user, Ability.VIEW))
    allowed |= Q(policy_details__datasets=Audience.RESEARCHERS, pk__in=collections_for(user, Ability.RESEARCH))
    return visible_collections(PUBLIC).filter(allowed)


@dataclass(frozen=True)
class Subject:
    """Some collections: whole, or narrowed by a search of their pages or of their sites."""

    collections: list[Collection]
    search: str = ""  # query strings
    sites: str = ""
    lenders: frozenset[int] | None = None  # the other collections whose listed sites it takes in; None for all

    @property
    def collection_ids(self) -> list[int]:
        return sorted(collection.pk for collection in self.collections)

    @property
    def only_collection(self) -> Collection | None:
        return self.collections[0] if len(self.collections) == 1 else None

    def listings(self, viewer: Viewer = PUBLIC) -> QuerySet[Site]:
        """Return the listings by which it takes in sites of other collections."""
        shown = shown_listings(viewer).filter(collection__in=self.collection_ids)
        shown = shown.exclude(listing_of__collection__in=self.collection_ids)
        return shown if self.lenders is None else shown.filter(listing_of__collection__in=self.lenders)

    def members(self, viewer: Viewer = PUBLIC) -> QuerySet[Site]:
        """Return its collections' own sites and those taken in, whether or not they are public."""
        own = Q(collection__in=self.collection_ids, listing_of=None)
        homes = ids_of(self.listings(viewer), "listing_of")
        return Site.objects.filter(own | Q(pk__in=among(homes)) if homes else own)

    def for_visitor(self, user: Visitor) -> "Subject":
        """Return it with the listed sites of those collections that offer this user their datasets too."""
        homes = self.listings().values("listing_of__collection")
        return replace(self, lenders=frozenset(ids_of(offered_to(user).filter(pk__in=homes))))

    def matches(self, viewer: Viewer) -> dict[int, array]:
        """Return the ids of the resources that `search` finds, by site."""
        found: dict[int, array] = defaultdict(lambda: array("q"))
        parameters = dict(parse_qsl(self.search))
        if self.only_collection:
            parameters["collection"] = self.only_collection.slug
        for match in matching_versions(parameters, viewer):
            found[match.site_id].append(match.resource_id)
        return dict(found)

    def drill(self, viewer: Viewer) -> Drill:
        return Drill(viewer, self.only_collection, self.sites)


def subject_of(collections: Iterable[Collection], search: str, sites: str, viewer: Viewer = PUBLIC) -> Subject:
    """Return the subject, in one spelling for all ways to ask for it. Raise ValidationError for a bad search."""
    if search and sites:
        raise ValidationError(_("Give a search of pages or a search of sites, not both."))
    name = "search" if search else "sites"
    pairs = _pairs(name, search or sites)
    chosen = list(collections)
    for slug in (value for key, value in pairs if key == "collection"):
        chosen = [collection for collection in chosen if collection.slug.lower() == slug.lower()]
    if not chosen:
        raise ValidationError(_("No collection of this search offers you datasets."))
    pairs = [pair for pair in pairs if pair[0] != "collection"]
    if search:
        one = [("collection", chosen[0].slug)] if len(chosen) == 1 else []
        _check_search([*one, *pairs], viewer)
        return Subject(chosen, search=urlencode(pairs))
    subject = Subject(chosen, sites=urlencode(pairs))
    remarks = subject.drill(viewer).remarks() if pairs else []
    if remarks:
        raise ValidationError({name: " ".join(remarks)})
    return subject


def _pairs(name: str, query: str) -> list[tuple[str, str]]:
    """Return the parameters that narrow a search, in order."""
    if len(query) > MAX_QUERY:
        raise ValidationError({name: _("A search may have %d characters at most.") % MAX_QUERY})
    try:
        given = parse_qsl(query.removeprefix("?").strip("&"), keep_blank_values=True, strict_parsing=True)
    except ValueError:
        advice = _("Give what follows the question mark in the search's address, such as q=school+budget.")
        raise ValidationError({name: advice}) from None
    pairs = {(printable(key), " ".join(printable(value).split())) for key, value in given}
    return sorted((key, value) for key, value in pairs if value and key not in _IGNORED and key[:4] != "utm_")


def _check_search(pairs: list[tuple[str, str]], viewer: Viewer) -> None:
    form = SearchForm(dict(pairs), viewer)
    problems = [error for errors in form.errors.values() for error in errors]
    for key in dict(pairs):
        if key not in form.fields and not key.startswith(FIELD_PREFIX):
            problems.append(_("Pages cannot be narrowed by “%s”.") % Truncator(key).chars(40))
    if len(dict(pairs)) < len(pairs):
        problems.append(_("Give each part of the search only once."))
    if problems:
        raise ValidationError({"search": problems})
