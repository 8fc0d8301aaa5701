"""Finding or making the site under which a pasted address is captured."""

import re
from dataclasses import replace
from functools import cached_property

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from access.models import Answer, Level, Permission, SharedPage
from access.policy import permissions
from acquisition.captures.on_demand import capture_one
from acquisition.captures.single_pages import capture_page
from acquisition.links.site_matching import SiteAddress, SiteMatcher, looks_shortened
from acquisition.schedule.holds import collection_hold
from acquisition.schedule.requests import mark_stopped, open_requests
from collection.buckets import ONCE
from collection.models import Collection, Nomination, Site
from collection.nominations import decisions
from collection.nominations.proposals import MAX_NAME, Proposal
from collection.profiles import SHORTCUTS, Profile
from collection.profiles.crawl_settings import profile_of, usual_profile
from collection.profiles.scope import is_shared
from collection.sites import edits
from collection.sites.overlaps import duplicates_of, sites_covering
from collection.sites.seed_keys import seed_key
from collection.sites.seeds import MAX_SEEDS, add_seed, make_main
from collection.timeline import Actor
from crawler.urls import origin_of, target_of

_INDEX_PAGE = re.compile(r"/(index|default)\.(s?html?|php|aspx?)$", re.IGNORECASE)
_NARROW = ("page", "file")
GENERAL = "archived-pages"  # the short name of the collection for pages that belong to no theme
_RESTRICTING = (Answer.REFUSED, Answer.READING_ROOM)


class Placer:
    """Gives pasted addresses their sites and captures. Make one for each batch.

    Pages that lie in no site are gathered in one site for each host or account, so that their owner gets one letter.
    New sites go into `collection`. Those that `usable` collections hold already are used as they are.
    """

    def __init__(self, collection: Collection, usable: QuerySet[Collection], actor: Actor) -> None:
        self._collection = collection
        self._usable = usable
        self._actor = actor
        self._matcher = SiteMatcher(collection, Site.objects.none())

    def is_front(self, url: str) -> bool:
        home = self._home_of(url)
        return home is not None and seed_key(url) == home.key

    def meant_by(self, url: str) -> str:
        """Return the address itself, or for a front page such as /index.html the site's."""
        folder = _INDEX_PAGE.sub("/", url)
        return folder if self.is_front(folder) else url

    def front_for(self, page: SharedPage) -> str:
        """Return the address that stands for the whole of a page's site, or "" if none is known."""
        if page.site and profile_of(page.site).scope not in _NARROW:
            return page.site.url
        home = self._home_of(page.url) if page.url else None
        return home.url if home else ""

    def place(self, page: SharedPage) -> None:
        """Set the page's site and capture. Raise ValidationError if it cannot be captured; it may then have a site."""
        home = self._home_of(page.url)
        is_front = self.is_front(page.url)
        gathering = self._gathering(home)
        site = self._seeded(page.url)
        is_part = False  # of a larger site, whose publication says nothing about this page
        if site and site != gathering:
            is_whole = _begins_at(site, page.url, is_front)
            is_elsewhere = site.collection_id != self._collection.pk
            if is_whole and is_elsewhere and self._collection.slug != GENERAL:  # so it is listed here too
                site = decisions.add(self._collection, Proposal(page.url, profile=profile_of(site)), self._actor)
        elif is_front:
            if gathering and not gathering.published_at:  # else the whole site would be public unasked
                site = self._widen(gathering, page.url)
            else:
                site = self._add_site(page.url)
            is_whole = True
        else:
            covering = None if site else self._covering(page.url)
            is_part = covering not in (None, gathering)
            site = site or covering or self._gather(page, home, gathering)
            is_whole = False
        page.site = site.home
        page.public_only = not self._usable.filter(pk=site.home.collection_id).exists()
        if is_whole:
            page.capture_id = capture_one(site, self._actor)
        else:
            is_unlisted = is_part or bool(site.home.published_at)
            page.capture_id = capture_page(site, page.url, self._actor, is_unlisted=is_unlisted)

    def _home_of(self, url: str) -> SiteAddress | None:
        """Return the front page of a page's host or account. A short link's host is not its owner's."""
        return None if looks_shortened(origin_of(url) + "/") else self._matcher.of(url)

    @cached_property
    def _open(self) -> QuerySet[Collection]:
        """Return the usable collections that still take captures."""
        ids = [each.pk for each in self._usable if not collection_hold(each, by_hand=True)]
        return Collection.objects.filter(pk__in=[*ids, self._collection.pk])

    def _best(self, sites: list[Site]) -> Site | None:
        """Return the site to use: one of this collection before another's, and an active one before an inactive."""
        collected = [site for site in sites if site.state in Site.COLLECTED]
        return min(collected, key=lambda s: (s.collection_id != self._collection.pk, s.state, s.pk), default=None)

    def _seeded(self, url: str) -> Site | None:
        """Return the site that has this seed. One that awaits a decision in this collection is approved."""
        sites = duplicates_of(url, self._open)
        own = next((site for site in sites if site.collection_id == self._collection.pk), None)
        if own and own.state == Site.State.REJECTED:
            raise ValidationError(_("This site was rejected. To capture it, put its nomination back in the queue."))
        if own and own.state == Site.State.NOMINATED:
            decisions.approve(Nomination.objects.filter(site=own), self._actor)
            own.refresh_from_db()
        return self._best(sites)

    def _covering(self, url: str) -> Site | None:
        return self._best([each.site for each in sites_covering(url, self._open, states=Site.COLLECTED)])

    def _gathering(self, home: SiteAddress | None) -> Site | None:
        """Return the site that gathers the single pages of a host or account, unless it has since been widened."""
        if not home:
            return None
        made = SharedPage.objects.filter(gathered_for=home.key).values("site")
        sites = Site.objects.filter(pk__in=made, collection__in=self._open)
        return self._best([site for site in sites if profile_of(site).scope in _NARROW])

    def _gather(self, page: SharedPage, home: SiteAddress | None, site: Site | None) -> Site:
        """Make the page a seed of the site that gathers its neighbours, or of a new one, which has no schedule."""
        if site:
            has_room = site.seeds.count() < MAX_SEEDS and not site.published_at  # whose seeds are public
            if has_room and not site.collection.seeds.filter(key=seed_key(page.url)).exists():
                add_seed(site, page.url, self._actor)
            return site
        proposal = Proposal(
            page.url,
            name=home.key[:MAX_NAME] if home else "",
            is_new_producer=True,
            profile=SHORTCUTS["page"].applied_to(usual_profile(self._collection, None)),
            bucket=self._collection.buckets.get(slug=ONCE),
        )
        site = decisions.add(self._collection, proposal, self._actor)
        first = open_requests().filter(site=site).values_list("pk", flat=True)
        mark_stopped(list(first), self._actor, _("Its pages are captured as they are pasted"))
        self._pass_on_answers(home, site)
        page.gathered_for = home.key if home and not site.listing_of_id else ""
        return site

    def _add_site(self, url: str) -> Site:
        site = decisions.add(self._collection, Proposal(url, profile=_whole(self._collection, url)), self._actor)
        self._pass_on_answers(self._home_of(url), site)
        return site

    def _pass_on_answers(self, home: SiteAddress | None, site: Site) -> None:
        """Restrict a new site as the owner or a curator has restricted the pages that were pasted from there before.

        Those restrictions reach only the addresses that they were given for.
        """
        if not home or site.listing_of_id:
            return
        others = Permission.objects.filter(site__in=SharedPage.objects.filter(gathered_for=home.key).values("site"))
        answer = next((each for each in _RESTRICTING if others.filter(answer=each).exists()), None)
        if answer:
            permissions.record_answer([site.pk], answer, self._actor, source=_("The answer for other pages there"))
        if strictest := others.filter(override__lt=Level.PUBLIC).order_by("override").first():
            permissions.set_override([site.pk], strictest.override, _("As for other pages there"), self._actor)
        for other in others:
            permissions.keep_longer_embargoes(permissions.permission_of(site), other, self._actor)

    def _widen(self, site: Site, url: str) -> Site:
        """Turn a site of single pages into the whole site, which keeps their captures and their owner's answer."""
        make_main(site.seeds.filter(key=seed_key(url)).first() or add_seed(site, url, self._actor), self._actor)
        edits.edit(site, {"profile": _whole(site.collection, url), "bucket": None}, {}, self._actor)
        return site


def _whole(collection: Collection, url: str) -> Profile | None:
    """Return the profile for the whole site at a front page, or None if the collection's usual one will do."""
    usual = usual_profile(collection, None)
    if target_of(url) != "/" and not is_shared(url):  # someone's own folder on a host
        return replace(usual, scope="directory")
    return replace(usual, scope="host") if usual.scope in _NARROW else None


def _begins_at(site: Site, url: str, is_front: bool) -> bool:
    """Return whether one of a site's seeds stands for the site. An article among several does not."""
    is_current = site.state == Site.State.APPROVED and site.seeds.current().filter(key=seed_key(url)).exists()
    is_main = seed_key(site.url) == seed_key(url) and profile_of(site).scope not in _NARROW
    return is_current and (is_front or is_main)
