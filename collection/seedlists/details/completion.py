"""Planning what a list adds to new and stored sites alike, so that another archive's lists can come in any order."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from collection.models import Bucket, Event, ListedDetails, Site
from collection.models.descriptions import MAX_LINE, MAX_PARAGRAPHS, MAX_VALUES, OWN_FIELD, Elements, label_of
from collection.profiles import Profile
from collection.profiles.crawl_settings import usual_profile
from collection.profiles.descriptions import describe
from collection.seedlists.details.dublin_core import joined
from collection.seedlists.entries import Entry
from collection.seedlists.options import Options
from collection.seedlists.report import Verdict
from collection.sites.edits import LABELS, retag, set_bucket, set_profiles
from collection.sites.listed_details import Said, store_details
from collection.timeline import Actor
from core.batches import batches

Owner = int | str  # the id of a stored site, or the seed key of a new one

_ONE_FIELD = ("title", "alternative", "description", "publisher", "date", "rights", "collector")  # however many values


@dataclass
class Settings:
    """What a seed report gives to stored sites that lacked it."""

    profiles: dict[int, Profile] = field(default_factory=dict)
    buckets: dict[int, Bucket] = field(default_factory=dict)
    tags: dict[int, tuple[str, ...]] = field(default_factory=dict)


class Completion:
    """Unlike update mode, this replaces nothing that a person chose."""

    def __init__(
        self, options: Options, tell: Callable[[int, Verdict, str], None], leave_out: Callable[[int, str], None]
    ) -> None:
        self._options = options
        self._tell = tell
        self._leave_out = leave_out
        self.said: dict[Owner, Said] = defaultdict(Said)
        self.settings = Settings()
        self.published = 0  # records whose description changes

    def plan_settings(self, rows: dict[Owner, tuple[int, Entry]]) -> None:
        """Plan each site's first seed report. What a stored site takes from its row is taken out of that row."""
        for owner in rows:
            if isinstance(owner, str):
                self.said[owner].has_seed_type = True
        stored = [owner for owner in rows if isinstance(owner, int)] if self._options.complete else []
        for batch in batches(stored):
            sites = Site.objects.filter(pk__in=batch).exclude(listed__has_seed_type=True)
            edited = set(Event.objects.filter(site__in=batch, kind="profile").values_list("site", flat=True))
            for site in sites.select_related("collection", "producer__type"):
                index, entry = rows[site.pk]
                self.said[site.pk].has_seed_type = True
                lines = [] if self._options.update else list(self._take_settings(site, entry, site.pk in edited))
                if lines:
                    self._tell(index, Verdict.CHANGED, "; ".join(lines))
                if site.state == Site.State.INACTIVE and entry.active and self._options.approve:
                    self._leave_out(index, _("Not captured: the site is inactive here. Reactivate it under Sites."))

    def _take_settings(self, site: Site, entry: Entry, is_edited: bool) -> Iterator[str]:
        proposal = entry.proposal
        usual = usual_profile(site.collection, site.producer.type)
        present = site.profile or usual
        is_guessed = present.scope in (usual.scope, "directory") and present.linked_pages == usual.linked_pages
        if entry.shape and (not site.profile or (is_guessed and not is_edited)):
            profile = replace(present, **entry.shape)
            if profile != site.profile:
                self.settings.profiles[site.pk] = profile
                yield f"{LABELS['profile']}: {describe(profile).removesuffix('.')}"
            proposal.profile = None
            entry.shape = None
        if proposal.bucket and not site.bucket_id:
            self.settings.buckets[site.pk] = proposal.bucket
            yield f"{LABELS['bucket']}: {proposal.bucket}"
            proposal.bucket = None
        if new := tuple(tag for tag in proposal.tags if tag not in site.tags):
            self.settings.tags[site.pk] = new
            yield f"{LABELS['tags']}: {'; '.join(new)}"
        proposal.tags = []

    def plan_privacy(self, rows: dict[Owner, int]) -> None:
        """Plan to close these sites, but none twice: a curator may have opened it since."""
        for batch in batches(rows):
            ids = [owner for owner in batch if isinstance(owner, int)]
            closed = set(ListedDetails.objects.filter(site__in=ids, is_private=True).values_list("site", flat=True))
            for owner in (owner for owner in batch if owner not in closed):
                if self._may_change(owner):
                    self.said[owner].is_private = True
                    self._report(rows[owner], owner, _("Private: for staff only"))
                else:
                    self._leave_out(rows[owner], _("That it is private: ask a curator to close the site."))

    def plan_descriptions(self, rows: dict[Owner, list[tuple[int, Entry]]]) -> None:
        """Plan to store each site's elements. Only update mode replaces those that an earlier list gave."""
        for batch in batches(rows):
            sites = Site.objects.filter(pk__in=[owner for owner in batch if isinstance(owner, int)])
            found = sites.values_list("pk", "listed__elements", "producer__name", "published_at")
            stored: dict[Owner, tuple] = {pk: rest for pk, *rest in found}  # type: ignore[misc]
            for owner in batch:
                before, name, published_at = stored.get(owner, (None, None, None))
                index, entry = rows[owner][0]
                elements = self._new_elements(index, owner, self._gathered(rows[owner]), before or {})
                if elements:
                    self.said[owner].elements = elements
                    self.said[owner].name = entry.maker_name if name == "" else ""
                    self.published += bool(published_at)
                    self._report(index, owner, _("Record: %s") % _labels(elements))

    def _gathered(self, rows: list[tuple[int, Entry]]) -> Elements:
        elements: Elements = {}
        for _index, entry in rows:
            elements = joined(elements, entry.elements or {})
        fitting = {key: _fitting(key, values) for key, values in elements.items()}
        if cut := {key: values for key, values in elements.items() if values != fitting[key]}:
            self._leave_out(rows[0][0], _("%s: the end, for which a record has no room.") % _labels(cut))
        return fitting

    def _new_elements(self, index: int, owner: Owner, elements: Elements, before: Elements) -> Elements:
        differing = {key: values for key, values in elements.items() if values != before.get(key)}
        if differing and not self._may_change(owner):
            self._leave_out(index, _("%s: ask a curator to describe a site that is here already.") % _labels(differing))
            return {}
        if self._options.update:
            return differing
        if clashing := {key: values for key, values in differing.items() if key in before}:
            self._leave_out(index, _("%s: only update mode changes what an earlier list gave.") % _labels(clashing))
        return {key: values for key, values in differing.items() if key not in before}

    def _may_change(self, owner: Owner) -> bool:
        return isinstance(owner, str) or self._options.complete

    def _report(self, index: int, owner: Owner, detail: str) -> None:
        self._tell(index, Verdict.CHANGED if isinstance(owner, int) else Verdict.DUPLICATE, detail)

    def store_new(self, sites: dict[str, int], actor: Actor, source: str) -> None:
        """Store the details of a batch of new sites, given by seed key, in the transaction that made them."""
        if self.said and (said := {pk: self.said[key] for key, pk in sites.items() if key in self.said}):
            store_details(said, actor, source)

    def store_known(self, actor: Actor, source: str, step: Callable[[], AbstractContextManager]) -> None:
        for batch in batches(owner for owner in self.said if isinstance(owner, int)):
            with step():
                self._store_settings(batch, actor, source)
                store_details({pk: self.said[pk] for pk in batch}, actor, source)

    def _store_settings(self, site_ids: list[int], actor: Actor, source: str) -> None:
        settings = self.settings
        profiles = {pk: settings.profiles[pk] for pk in site_ids if pk in settings.profiles}
        set_profiles(profiles, actor, source)
        by_bucket = defaultdict(list)
        by_tags = defaultdict(list)
        for pk in site_ids:
            by_bucket[settings.buckets.get(pk)].append(pk)
            by_tags[settings.tags.get(pk)].append(pk)
        for bucket, ids in by_bucket.items():
            if bucket:
                set_bucket(Site.objects.filter(pk__in=ids), bucket, actor)
        for tags, ids in by_tags.items():
            if tags:
                retag(Site.objects.filter(pk__in=ids), tags, (), actor)


def _fitting(key: str, values: list[str]) -> list[str]:
    """Return as much of the values as a record holds."""
    is_long = key in ("description", "rights") or key.startswith(OWN_FIELD)
    room = MAX_PARAGRAPHS if is_long else MAX_LINE
    fitting = []
    for value in values[:MAX_VALUES]:
        if room > 0:
            fitting.append(value[:room].strip())
        if key in _ONE_FIELD and (key != "title" or len(fitting) > 1):  # further titles are alternative ones
            room -= len(value) + 2
    return fitting


def _labels(elements: Elements) -> str:
    return ", ".join(map(label_of, elements))
