"""An address for every named route, in the archive of benchmarks/scale_data. Django must be set up first.

A route's parameters are filled by the words that stand before them, with the largest thing of that kind.
"""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from access.models import PolicyDetails, Span
from access.policy.takedowns import take_down
from access.replay.links import timestamp
from acquisition.models import Capture, Crawl, Handover, Resource, WarcImport
from benchmarks.scale_data import BUSY, LARGE
from collection.accounts.tokens import create_token
from collection.models import Collection, Site
from dashboard.models import ReportMail
from dashboard.reports.tallies import take_tallies
from demo.archive import SLUG
from preservation.wasapi.files import public_name

REPLAY = "access.replay.urls"
_SITE = "sites permissions"
_CAPTURE = "captures checks structures visual-checks thumbnails"
_MODELS = {
    "people": "auth.User",
    "invitations": "collections.Invitation",
    "tokens": "collections.ApiToken",
    "pages": "collections.InformationPage",
    "vocabularies": "collections.Vocabulary",
    "nominations": "collections.Nomination",
    "import": "collections.SeedList",
    "seeds": "collections.Seed",
    "producers": "collections.Producer",
    "contacts": "collections.Contact",
    "former-names": "collections.FormerName",
    "samples": "collections.Sample",
    "crawl-requests": "acquisition.CrawlRequest",
    "event-windows": "acquisition.EventWindow",
    "imported-files": "acquisition.WarcImport",
    "problems": "access.ProblemReport",
    "inbox": "notification.Incoming",
    "rounds": "notification.Round",
    "notice-rounds": "notification.Round",
    "notices": "notification.Notice",
    "accepted-findings": "qa.Acceptance",
    "repairs": "acquisition.Repair",
    "remembered-requests": "acquisition.RememberedRequest",
    "sources": "appraisal.Source",
    "exploring": "appraisal.Exploration",
    "appraisal/samples": "appraisal.ResourceSample",
    "storage": "preservation.Store",
    "erasures": "preservation.Erasure",
    "packages": "preservation.Package",
}


def describe() -> None:
    """Prints, as JSON, each route's addresses and each person's headers."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum soon would
    take_tallies()  # as the hourly sweep would have
    people = {name: _headers(name) for name in ("cora", "administrator", "partner")}
    people["agent"] = _headers(Handover.objects.latest("pk").agent.username)
    subjects = Subjects()
    routes = [
        {"name": name, "is_replay": conf == REPLAY, "paths": subjects.paths(name, pattern, view)}
        for conf in (None, REPLAY)
        for name, pattern, view in _routes(get_resolver(conf).url_patterns)
        if _takes_get(view)
    ]
    print(json.dumps({"routes": routes, "people": people, "collection": SLUG}))


def set_closures(are_in_force: bool) -> None:
    """Set or lift the closures that cost the most: a rolling embargo on the collection, and a takedown in LARGE."""
    collection = Collection.objects.get(slug=SLUG)
    PolicyDetails.objects.update_or_create({"embargo_days": 14 if are_in_force else None}, collection=collection)
    Span.objects.filter(takedown__url__startswith=LARGE).delete()
    if are_in_force:
        last = Resource.objects.filter(capture__site__url=LARGE).latest("pk")
        take_down(collection, None, url=last.url, reason="A benchmark")


def _headers(username: str) -> dict[str, str]:
    client, user = Client(), User.objects.get(username=username)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return {
        "Cookie": client.cookies.output([], "", ";").strip(),
        "Authorization": f"Token {create_token(user, 'scale')}",
    }


def _routes(patterns: list, namespace: str = "", start: str = "") -> Iterator[tuple[str, str, Any]]:
    for each in patterns:
        pattern = start + each.pattern.regex.pattern.removeprefix("^")
        if isinstance(each, URLResolver):
            yield from _routes(each.url_patterns, namespace + f"{each.namespace}:" * bool(each.namespace), pattern)
        else:
            yield f"{namespace}{each.name}", pattern, each.callback


def _takes_get(view: Any) -> bool:
    """A plain function says so only by its answer."""
    if actions := getattr(view, "actions", None):
        return "get" in actions
    return hasattr(getattr(view, "view_class", None), "get") or not hasattr(view, "view_class")


def _last(label: str) -> Any:
    return apps.get_model(label).objects.order_by("pk").last()


class Subjects:
    def __init__(self) -> None:
        collection = Collection.objects.get(slug=SLUG)
        sites = [Site.objects.get(url=url) for url in (LARGE, BUSY)]
        (older, large), (_, small) = (Capture.objects.filter(site=site).order_by("pk")[:2] for site in sites)
        kind, file = collection.producer_types.all()[0], large.files.get()
        field = kind.fields.filter(vocabulary__name="States").get()
        crawls = Crawl.objects.filter(bucket__collection=collection)
        self._values: dict[str, list[object]] = {
            "slug": [SLUG],
            **{word: [site.pk for site in sites] for word in _SITE.split()},
            **{word: [large.pk, small.pk] for word in _CAPTURE.split()},
            "records": [site.record.pk for site in sites],
            "crawls": [crawls.filter(bucket__slug=slug).latest("pk").pk for slug in ("once", "monthly")],
            "agent/crawls": [Crawl.objects.exclude(agent=None).latest("pk").pk],
            "agent/buckets": [Handover.objects.latest("pk").pk],
            "deliveries": [WarcImport.objects.exclude(crawl=None).latest("pk").pk],
            "mail": list(ReportMail.objects.values_list("pk", flat=True)),
            "buckets": [collection.buckets.get(slug="monthly").pk],
            "pages": [collection.information_pages.all()[0].pk],
            "about": [collection.information_pages.all()[0].slug],
            "types": [kind.pk],
            "search": [kind.pk],
            "patterns": [kind.slug],
            "fields": [field.pk],
            "vocabularies": [field.vocabulary_id],
            "terms": [field.vocabulary.terms.all()[0].pk],
            "people": [User.objects.get(username="spare").pk],
            "letters": ["notice"],
            "answer": [_last("notification.Notice").token],
            "structure": [large.resources.earliest("pk").pk],
            "webdata": [file.pk],
            "sitemap-": [1],
            "api_subject slug": ["sites"],
            "exports": ["crawl-summary"],
            "preservation:wasapi_file name": [public_name(file)],
            "collection:follow_nomination token": [_last("collections.GuestNominator").token],
        }
        pairs = [{"old": older.pk, "new": large.pk, "url": LARGE}]
        searches = [{"q": "vote"}, {"q": '"imaginary rivers"'}]
        by = [{}, *({"by": f"{kind.slug}.{key}"} for key in ("state", "site-features"))]
        found = [{"url": url} for url in (LARGE, BUSY)]
        compared: list[dict[str, object]] = [{"url": LARGE, "old": timestamp(older.at), "new": timestamp(large.at)}]
        phrases = [{"site": sites[0].pk, "phrase": "imaginary rivers"}]
        harvests = [{"verb": verb, "metadataPrefix": "mods"} for verb in ("ListRecords", "ListIdentifiers")]
        harvests += [harvests[0] | {"set": SLUG, "from": "2020-01-01"}, {"verb": "ListSets"}, {"verb": "Identify"}]
        self._queries: dict[str, list[dict[str, object]]] = {
            "qa:diff": pairs,
            **dict.fromkeys(["research:page_history", "api:changes-history"], found),
            **dict.fromkeys(["research:comparison", "api:changes-comparison"], compared),
            **dict.fromkeys(["research:phrase", "api:changes-phrase"], phrases),
            "api:changes-pages": [{"collection": SLUG}],
            "api:check-why": found,
            "api:check-compare": [{"old": older.pk}, {"old": older.pk, "change": "unchanged"}],
            **dict.fromkeys(["access:look_up", "api:look-up-list", "replay_look_up", "qa:why"], found),
            **dict.fromkeys(["url_notes", "acquisition:scope"], found),
            **dict.fromkeys(["catalog:search", "api:text-pages"], searches),
            "api:coverage": by,
            "api:nomination-known": [{"url": BUSY, "collection": SLUG}],
            "api:scope-list": [{"url": BUSY, "site": sites[1].pk}],
            "access:report": [{"page": f"/web/{timestamp(small.captured_at)}/{BUSY}"}],
            "catalog:oai": harvests,
            "collection:merge_site": [{}, {"q": "ba"}],
            "collection:nominate": [{}, {"part": "producers", "name": "ba"}],
            "preservation:wasapi": [
                {},
                {"collection": SLUG, "page": 2},
                {"crawl-time-after": f"{large.at:%Y-%m}"},
                {"crawl-start-after": f"{large.at:%Y-%m}"},
                {"crawl": self._values["crawls"][0]},
                {"filename": public_name(file)},
            ],
            "replay_cdx": [*found, {"url": LARGE + "*", "limit": 1000}, {"url": "*.example", "limit": 1000}],
        }
        at = timestamp(small.captured_at)
        shapes = {"raw": f"web/{at}id_/", "banner": f"web/static/banner/{at}/", "timemap": "web/timemap/link/"}
        shapes |= {"unframed": f"web/{at}mp_/", "frame": f"web/{at}/", "calendar": "web/*/", "timegate": "web/"}
        shapes |= {"end_preview": f"end-preview/web/{at}/"}
        self._paths = {f"replay_{name}": [f"/{start}{url}" for url in (LARGE, BUSY)] for name, start in shapes.items()}
        self._paths["replay_calendar"].append(f"/web/*/{LARGE}*")
        self._paths["replay_asset"] = ["/web/static/gleanery.css"]

    def paths(self, name: str, pattern: str, view: Any) -> list[str]:
        """None of them, if a parameter cannot be filled."""
        if name in self._paths:
            return self._paths[name]
        shape, parameters = normalize(pattern)[0]
        choices = [self._choices(name, each, shape.partition(f"%({each})s")[0], view) for each in parameters]
        paths = ("/" + shape % dict(zip(parameters, chosen, strict=True)) for chosen in itertools.product(*choices))
        return [f"{path}?{urlencode(query)}".rstrip("?") for path in paths for query in self._queries.get(name, [{}])]

    def _choices(self, name: str, parameter: str, before: str, view: Any) -> list[object]:
        words = re.findall(r"[a-z-]+", before.rstrip("/"))
        for key in (f"{name} {parameter}", parameter, "/".join(words[-2:]), *words[-1:]):
            if key in self._values:
                return self._values[key]
            if key in _MODELS and parameter.endswith("pk"):
                return [row.pk for row in filter(None, [_last(_MODELS[key])])]
        serializer = getattr(getattr(view, "cls", None), "serializer_class", None)
        model = getattr(getattr(serializer, "Meta", None), "model", None)
        return [row.pk for row in filter(None, [model and parameter == "pk" and _last(model._meta.label)])]
