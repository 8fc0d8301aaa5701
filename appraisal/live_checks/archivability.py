"""Examining a site on the live web: what will go wrong in a capture, the profile that avoids most of it, and its age.

The five facets are those of the CLEAR method (Banos, Kim, Ross and Manolopoulos, 2013). The checks are our own.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Min
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from acquisition.models import Resource
from appraisal.analysis import surveys
from appraisal.live_checks import page_age
from appraisal.live_checks.http_client import Arrival, JobContext, LiveClient, client_for, trouble_in
from appraisal.models import Examination, Mention, Suggestion
from collection.models import Nomination, Site
from collection.nominations import decisions
from collection.profiles import Profile
from collection.profiles.crawl_settings import profile_of
from collection.profiles.platform_advice import warning_about
from collection.profiles.scope import directory_of
from collection.sites.edits import edit
from collection.sites.seed_keys import seed_key
from collection.timeline import Actor
from crawler.browser.js_detection import looks_script_built
from crawler.content.html import parse_html
from crawler.frontier import Hop
from crawler.platforms import platform_of
from crawler.statuses import Cancelled, FetchError, Status
from crawler.surt import url_key
from crawler.traps.addresses import hint_in
from crawler.urls import domain_of, host_of, origin_of, target_of, without_www

TRIED = 5  # of the page's links, and as many of its requisites
SLOW_SECONDS = 2
SLOW_CRAWL_DELAY = 10
HEAVY_BYTES = 50_000_000

_PLAYERS = re.compile(r"(youtube|youtube-nocookie|vimeo|soundcloud|spotify|facebook|twitter|instagram|tiktok)\.com/")
_STREAM = re.compile(r"\.(m3u8|mpd)(\?|$)")
_SESSION = re.compile(r"[?&;](phpsessid|jsessionid|sid|session_?id|cfid)=", re.IGNORECASE)
_CALENDAR = re.compile(r"calendar|[?&](month|date|year|week|day)=", re.IGNORECASE)


class Facet(models.TextChoices):
    ACCESSIBILITY = "accessibility", gettext_lazy("Accessibility")
    STANDARDS = "standards", gettext_lazy("Standards")
    COHESION = "cohesion", gettext_lazy("Cohesion")
    PERFORMANCE = "performance", gettext_lazy("Performance")
    METADATA = "metadata", gettext_lazy("Metadata")


class Check(NamedTuple):
    facet: str
    weight: int  # 1: a blemish; 2: something will be missing or slow; 4: the capture will be of little use
    passed: bool
    text: str


def scores_of(checks: Iterable[Check]) -> dict[str, int]:
    """Return a score from 0 to 100 for each facet."""
    totals: Counter[str] = Counter()
    passed: Counter[str] = Counter()
    for check in checks:
        totals[check.facet] += check.weight
        passed[check.facet] += check.weight * check.passed
    return {facet: round(100 * passed[facet] / total) for facet, total in totals.items()}


class Inspection:
    """Checks one page that answered. `run` fills `checks`, and turns `profile` into the advised one."""

    def __init__(self, seed: str, arrival: Arrival, client: LiveClient, profile: Profile) -> None:
        self.checks: list[Check] = []
        self.profile = profile
        self._seed = seed
        self._arrival = arrival
        self._client = client
        self._url = arrival.url
        self._tree = parse_html(arrival.exchange.header("content-type"), arrival.content if arrival.html else b"")
        links = arrival.found.links.values()
        self._links = [link.url for link in links if link.hop == Hop.LINK and link.url != self._url]
        self._requisites = [link.url for link in links if link.hop == Hop.EMBED]
        self._own_links = [url for url in self._links if origin_of(url) == origin_of(self._url)]
        self._own_requisites = [url for url in self._requisites if origin_of(url) == origin_of(self._url)]
        self._robots = client.robots_file(self._url)
        self._seconds, self._largest = [arrival.exchange.seconds], 0

    def run(self) -> None:
        steps = [self._access, self._trials, self._standards, self._cohesion, self._performance, self._metadata]
        for step in steps if self._arrival.html else [self._document, self._performance]:
            step()

    def _check(self, facet: Facet, weight: int, flaw: object, bad: str, good: str, **remedy: Any) -> None:
        self.checks.append(Check(facet.value, weight, not flaw, bad if flaw else good))
        if flaw and remedy:
            self.profile = replace(self.profile, **remedy)

    def _document(self) -> None:
        text = _("The address leads to a file (%s), which is captured as it is.") % self._arrival.exchange.mime
        self.checks.append(Check(Facet.ACCESSIBILITY.value, 4, True, text))
        self.profile = replace(self.profile, scope="file")

    def _access(self) -> None:
        check, tree = partial(self._check, Facet.ACCESSIBILITY), self._tree
        platform = platform_of(self._url)
        if warning := warning_about(platform):
            check(4, True, warning, "", engine="browser")
        bad = _("Scripts build the page, so only a browser can capture it.")
        check(4, looks_script_built(self._arrival.content), bad, _("Its content is in the HTML."), **self._engine())
        scripted = len(tree.css('a[href^="javascript:"], a[href^="#/"], a[href^="#!"], [onclick*=location]'))
        bad = _("Links that work only through scripts: %d. A plain capture may miss the pages behind them.") % scripted
        check(2, scripted > max(2, len(self._own_links) // 4), bad, _("Its links are plain links."), **self._engine())
        blocked = [url for url in self._own_requisites if self._robots.refusal(url)]
        bad = _("robots.txt forbids files that the page needs, such as %s, so it will look broken.") % _first(blocked)
        remedy = {"robots": "ignore-requisites"} if self.profile.robots == "obey" else {}
        check(2, blocked, bad, _("robots.txt allows the files that the page needs."), **remedy)
        closed = [url for url in self._own_links if self._robots.refusal(url)]
        bad = _("robots.txt forbids many of the pages that it links to, such as %s. They will be missing.")
        is_closed = len(closed) > len(self._own_links) / 4
        check(2, is_closed, bad % _first(closed), _("robots.txt allows most of the pages that it links to."))
        bad = _("The page tells crawlers not to follow its links, so a capture will get this page alone.")
        check(4, "nofollow" in self._arrival.found.robots, bad, _("It lets crawlers follow its links."))
        bad = _("It has a sign-in form. The pages behind it will not be captured.")
        check(2, tree.css_first("input[type=password]"), bad, _("It asks for no password."))
        bad = _("robots.txt names no sitemap, so pages that nothing links to will be missed.")
        check(1, not self._robots.sitemaps(self._url), bad, _("robots.txt names a sitemap."))

    def _trials(self) -> None:
        """Fetch a few of the page's own links and embedded files."""
        samples = (urls[:: len(urls) // TRIED + 1] for urls in (self._own_links, self._own_requisites))
        tried, broken = [url for sample in samples for url in sample if not hint_in(url)], []
        with suppress(Cancelled):
            for url in tried:
                try:
                    exchange = self._client.follow(url, 100_000).exchange
                except FetchError as error:
                    if error.status > Status.TRAP:  # not merely forbidden
                        broken.append(url)
                    continue
                if exchange.status >= 400:
                    broken.append(url)
                self._seconds.append(exchange.seconds)
                length = exchange.header("content-length")
                self._largest = max(self._largest, int(length) if length.isascii() and length.isdecimal() else 0)
        if tried:
            bad = ngettext(
                "%(broken)d of the %(tried)d links and files that were tried is broken: %(first)s.",
                "%(broken)d of the %(tried)d links and files that were tried are broken, such as %(first)s.",
                len(broken),
            )
            details = {"broken": len(broken), "tried": len(tried), "first": _first(broken)}
            self._check(Facet.ACCESSIBILITY, 2, broken, bad % details, _("The links and files that were tried work."))

    def _standards(self) -> None:
        check, html = partial(self._check, Facet.STANDARDS), self._arrival.html
        bad = _("It has no doctype, so future browsers may lay it out differently.")
        check(1, "<!doctype" not in html[:2000].lower(), bad, _("It has a doctype."))
        is_declared = "charset" in self._arrival.exchange.header("content-type").lower() + html[:4096].lower()
        bad = _("It does not state its character set, or states it wrongly, so letters may be garbled in replay.")
        check(1, not is_declared or "\ufffd" in html[:-4], bad, _("It states its character set."))
        selector = "applet, embed[src*='.swf'], object:is([data*='.swf'], [type*=flash], [classid])"
        bad = _("It uses Flash, Java or another plug-in. The files will be captured, but browsers cannot play them.")
        check(2, self._tree.css_first(selector), bad, _("It needs no plug-in."))
        bad = _("Its links carry session ids, so pages will have different addresses in every capture.")
        check(1, any(map(_SESSION.search, self._own_links)), bad, _("Its addresses are stable."))
        if self._url.startswith("https:"):
            flaw = self._arrival.exchange.certificate.flaw
            bad = _("Its certificate is faulty (%s). It can be captured, but may be neglected.") % flaw
            check(1, flaw, bad, _("Its certificate is good."))

    def _cohesion(self) -> None:
        check, host = partial(self._check, Facet.COHESION), without_www(host_of(self._url))
        domain = domain_of(host)
        others = {host_of(url) for url in self._requisites if domain_of(host_of(url)) != domain}
        bad = _("It needs files from %d other hosts. If one is down or blocks crawlers, the capture will have gaps.")
        check(2, len(others) > 5, bad % len(others), _("It needs files from few other hosts, or none."))
        players = sorted({found[1] for found in map(_PLAYERS.search, self._requisites) if found})
        bad = _("It embeds players or streams (%s). Sound and video will probably be missing from replay.")
        streams = players or [target_of(url)[:80] for url in self._requisites if _STREAM.search(url)][:1]
        check(2, streams, bad % ", ".join(streams), _("It embeds no outside players."), **self._engine())
        if platform_of(self._url):
            return
        if self.profile.scope == "host":
            names = (without_www(host_of(url)) for url in self._links)
            below = next((name for name in names if name.endswith(f".{host}")), "")
            bad = _(
                "Parts of it are on other hosts, such as %s. They will be missed unless the whole domain is captured."
            )
            check(2, below, bad % below, _("Its pages are on one host."), scope="domain")
        folder = directory_of(self._url)
        is_mostly_inside = 2 * sum(url.startswith(folder) for url in self._own_links) > len(self._own_links)
        if self.profile.scope in ("host", "domain") and target_of(directory_of(self._seed)) != "/" != target_of(folder):
            bad = _("It is one directory of a larger host, and the profile would capture all of that host.")
            check(2, is_mostly_inside, bad, _("It belongs with the rest of its host."), scope="directory")
        bad = _("The address redirects to %s. Consider making that the seed.") % self._url[:200]
        check(1, without_www(host_of(self._seed)) != host, bad, _("It stays on the host that was nominated."))

    def _performance(self) -> None:
        check, seconds = partial(self._check, Facet.PERFORMANCE), median(self._seconds)
        bad = _("It takes %.1f seconds to answer. The crawler waits longer for a slow site, so a capture will be slow.")
        check(2, seconds > SLOW_SECONDS, bad % seconds, _("It answers in %.2f seconds.") % seconds)
        delay = self._robots.crawl_delay
        bad = _("robots.txt asks for %(delay)d seconds between requests, so a capture gets %(count)d addresses a day.")
        details = {"delay": delay, "count": 86_400 / max(delay, 1)}
        check(2, delay >= SLOW_CRAWL_DELAY, bad % details, _("robots.txt asks for no long pause."))
        calendars = [url for url in self._own_links if _CALENDAR.search(target_of(url))]
        bad = _("It links to a calendar (%s), which may be endless. Look for traps in the first capture's report.")
        check(1, calendars, bad % _first(calendars), _("No endless calendar was seen."))
        bad = _("It has files of %s, so captures will be large.") % filesizeformat(self._largest)
        check(1, self._largest > HEAVY_BYTES, bad, _("No very large file was seen."))

    def _metadata(self) -> None:
        check, tree = partial(self._check, Facet.METADATA), self._tree
        title = tree.css_first("title")
        bad = _("It has no title, so you will need to write one for its record.")
        check(1, not (title and title.text().strip()), bad, _("It has a title."))
        bad = _("It has no description from which to draft an abstract.")
        described = tree.css_first("meta:is([name=description i], [property='og:description'], [name^='dc.' i])")
        check(1, not described, bad, _("It describes itself."))
        check(1, not tree.css_first("html[lang]"), _("It does not state its language."), _("It states its language."))
        is_dated = any(map(self._arrival.exchange.header, ("last-modified", "etag")))
        bad = _("The server does not say when the page last changed.")
        check(1, not is_dated, bad, _("The server says when the page has changed."))

    def _engine(self) -> dict[str, str]:
        """Return the remedy for a page that a browser helps."""
        return {"engine": "automatic"} if self.profile.engine == "plain" else {}


def _first(urls: list[str]) -> str:
    return target_of(urls[0])[:120] if urls else ""


def ask_for(site: Site) -> Examination:
    return Examination.objects.update_or_create(site=site, defaults={"due_at": timezone.now()})[0]


def adopt_profile(examination: Examination, actor: Actor) -> None:
    site = examination.site
    if not examination.profile:
        raise ValidationError(_("The report advises no other profile."))
    if nomination := site.nominations.filter(state__in=Nomination.UNDECIDED).first():
        decisions.adjust(nomination, actor, site.url, examination.profile, site.bucket)
    else:
        edit(site, {"profile": examination.profile}, {}, actor)


def run(examination: Examination, context: JobContext) -> None:
    site = Site.objects.select_related("collection", "producer__type").get(pk=examination.pk)
    profile, clues = profile_of(site), list(_known_dates(site))
    results: dict[str, Any] = {"problem": "", "checks": [], "profile": None}
    with client_for(site.collection_id, profile, context) as client:
        try:
            arrival = client.follow(site.url)
            if arrival.is_good:
                inspection = Inspection(site.url, arrival, client, profile)
                inspection.run()
                results["checks"] = [check._asdict() for check in inspection.checks]
                results["profile"] = inspection.profile if inspection.profile != profile else None
                clues += page_age.clues_in(arrival.url, arrival.html, arrival.exchange.header("last-modified"))
            else:
                results["problem"] = _refusal(arrival.exchange.status, site.url)
        except FetchError as error:
            ask = _("Ask the owner to let the archive in, or record a reason for ignoring robots.txt.")
            parts = [trouble_in(error, client.reached), _("A capture would get nothing.")]
            results["problem"] = " ".join([*parts, ask] if error.status == Status.ROBOTS else parts)
        except Cancelled as error:
            results["problem"] = trouble_in(error, site.url)
    if not context.leaving.is_set():
        born_on, possible = page_age.estimate(clues)
        results |= {"born_on": born_on, "clues": [clue._asdict() for clue in possible]}
        examination.ours().update(**results, url=site.url, examined_at=timezone.now(), due_at=None)


def _refusal(status: int, url: str) -> str:
    advice = {
        401: _("It asks for a password. Get one from the owner, and enter it for this site."),
        403: _("It refuses the crawler. Ask the owner to let it in."),
        429: _("It asks for fewer requests. Give its profile a longer pause."),
    }
    parts = [_("The site answered with the error %d, so a capture would fail.") % status]
    parts += [advice.get(status, _("Check the address in a browser.")), warning_about(platform_of(url))]
    return " ".join(filter(None, parts))


def _known_dates(site: Site) -> Iterator[page_age.Clue]:
    """Yield the days on which this collection already knew of the address."""
    key = seed_key(site.url)
    captures = surveys.readable().filter(site__collection=site.collection_id)
    archived = Resource.objects.filter(key=url_key(site.url), status=200, capture__in=captures)
    if at := archived.aggregate(first=Min("at"))["first"]:
        yield page_age.clue(at.date(), _("The collection has a capture of it from this day."))
    suggestion = Suggestion.objects.filter(collection=site.collection_id, key=key).first()
    if suggestion and suggestion.first_linked_on:
        yield page_age.clue(suggestion.first_linked_on, _("A page that was fetched on this day links to it."))
    shared = Mention.objects.filter(link__collection=site.collection_id, link__key=key)
    if at := shared.aggregate(first=Min("at"))["first"]:
        yield page_age.clue(at.date(), _("It was shared in a post on this day."))
