"""Examining a nominated site on the live web, for its archivability and its age."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Min
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Resource
from appraisal.analysis import surveys
from appraisal.live_checks import page_age
from appraisal.live_checks.archivability import Inspection
from appraisal.live_checks.http_client import JobContext, client_for, trouble_in
from appraisal.models import Examination, Mention, Suggestion
from collection.models import Nomination, Site
from collection.nominations import decisions
from collection.profiles.crawl_settings import profile_of
from collection.profiles.scope import warning_about
from collection.sites.edits import edit
from collection.sites.seed_keys import seed_key
from collection.timeline import Actor
from crawler.platforms import platform_of
from crawler.statuses import Cancelled, FetchError, Status
from crawler.surt import url_key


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
