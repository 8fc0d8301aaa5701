"""Ordering an erasure, seeing beforehand what it would take, and lifting it."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from hashlib import sha256
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from access.replay.links import typed_url
from acquisition.embedded_films import addresses_of_film
from acquisition.models import Resource
from collection.audit.watching import changing
from collection.timeline import Actor
from core.batches import batches
from core.jobs import enqueue_on_commit
from core.text import printable
from crawler.urls import host_of
from preservation.erasure.coverage import Cover, as_web, column, other_scheme
from preservation.models import Erasure, Removal, Store
from preservation.tasks import carry_out_erasures

MAX_ADDRESSES = 500
MAX_SHOWN = 1000


class Address(NamedTuple):
    url: str
    copies: int
    is_named: bool  # if not, it is identical to one that is, and the order takes those too


class Preview(NamedTuple):
    resources: int
    captures: int
    sites: int
    files: int
    unnamed: int  # of the resources, those at other addresses or dates that go as identical copies
    identical_left: int  # copies of the same content that would stay
    unmatched: list[str]
    addresses: list[Address]  # the first MAX_SHOWN
    more_addresses: int
    identical_addresses: list[str]  # of `identical_left`; the first MAX_SHOWN
    other_case: list[str]  # addresses that stay, as they differ from a named one in letter case; the first MAX_SHOWN
    reaches_other_schemes: bool  # imported ftp: and dns: records may go too, which the index cannot list
    mark: str  # changes if other resources would go


def draft(addresses: Iterable[str], reason: str, **details: Any) -> Erasure:
    """Return a valid, unsaved erasure. `details` are the dates and `same_content`."""
    erasure = Erasure(addresses=_cleaned(addresses), reason=printable(reason).strip(), **details)
    erasure.clean_fields(exclude=["ordered_by", "lifted_by", "lifted_at", "finished_at", "remarks"])
    for name in ("captured_from", "captured_until"):
        if (day := getattr(erasure, name)) and not 1900 < day.year < 3000:
            raise ValidationError({name: _("Enter a year from 1901 to 2999.")})
    if (erasure.captured_from or date.min) > (erasure.captured_until or date.max):
        raise ValidationError({"captured_until": _("The last day comes before the first.")})
    return erasure


def _cleaned(lines: Iterable[str]) -> list[str]:
    typed = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    if not 0 < len(typed) <= MAX_ADDRESSES:
        raise ValidationError({"addresses": _("Give from 1 to %d addresses.") % MAX_ADDRESSES})
    addresses, problems = [], []
    for number, text in typed:
        try:
            addresses.append(_cleaned_line(text))
        except ValidationError as error:
            problems.append(_("Line %(number)d: %(problem)s") % {"number": number, "problem": error.messages[0]})
    if problems:
        raise ValidationError({"addresses": problems[:10]})
    # An embedded film's files lie at addresses that no curator sees.
    named = [address.removesuffix("*") for address in addresses if address.startswith("http")]
    of_films = sorted(url for embed in named for url in addresses_of_film(embed) if not url.endswith("*"))
    return list(dict.fromkeys(addresses + of_films))


def _cleaned_line(text: str) -> str:
    scheme = other_scheme(text)
    url = typed_url(as_web(text).removeprefix("*.").rstrip("*"))
    if text.startswith("*."):
        if text.rstrip("/*").count("/") or "." not in host_of(url):
            raise ValidationError(_("After “*.” comes a whole domain and nothing more, such as *.example.org."))
        return f"*.{host_of(url)}"
    if scheme == "dns:":
        return scheme + host_of(url)
    if scheme:
        url = scheme + url.partition("://")[2]
    return f"{url}*" if text.endswith("*") else url


def _near_misses(cover: Cover, going: set[int]) -> tuple[list[str], set[str]]:
    """Return the web addresses that match nothing, and the URLs that stay only because of their letter case."""
    unmatched = []
    other_case: set[str] = set()
    for pattern in (each for each in cover.patterns if not each.scheme):
        near = [(pk, url, key) for pk, url, key in cover.candidates([pattern]) if pattern.is_near(url, key)]
        other_case.update(url for pk, url, _key in near if pk not in going)
        if not any(pattern.covers(url, key) for _pk, url, key in near):
            unmatched.append(pattern.address)
    return unmatched, other_case


def preview(erasure: Erasure) -> Preview:
    """Describe the resources that `hide` would take out now, and their neighbours that would stay."""
    cover = Cover(erasure)
    going = cover.going()
    named = cover.named() if erasure.same_content else going
    identical_left = cover.identical(named) - going
    unmatched, other_case = _near_misses(cover, going)
    urls: Counter[tuple[bool, str]] = Counter()
    captures, sites, files = set(), set(), set()
    for ids in batches(going):
        rows = Resource.objects.filter(pk__in=ids).values_list("pk", "url", "capture", "capture__site", "file")
        for pk, url, capture, site, file in rows:
            urls[pk in named, url] += 1
            captures.add(capture)
            sites.add(site)
            files.add(file)
    shown = [Address(url, count, is_named) for (is_named, url), count in sorted(urls.items())[:MAX_SHOWN]]
    return Preview(
        resources=len(going),
        captures=len(captures),
        sites=len(sites),
        files=len(files),
        unnamed=len(going - named),
        identical_left=len(identical_left),
        unmatched=unmatched,
        addresses=shown,
        more_addresses=len(urls) - len(shown),
        identical_addresses=sorted(set(column("url", "pk", identical_left)))[:MAX_SHOWN],
        other_case=sorted(other_case)[:MAX_SHOWN],
        reaches_other_schemes=cover.reaches_other_schemes,
        mark=sha256(str(sorted(going)).encode()).hexdigest()[:16],
    )


def given_already(erasure: Erasure) -> Erasure | None:
    """Return the order in force that has the same terms as this draft."""
    terms = ("addresses", "captured_from", "captured_until", "same_content", "reason")
    return Erasure.objects.filter(lifted_at=None, **{name: getattr(erasure, name) for name in terms}).first()


@transaction.atomic
def order_erasure(erasure: Erasure, actor: Actor) -> Erasure:
    """Save an erasure from `draft`, for a worker to carry out. The same order, sent twice, is not repeated."""
    if same := given_already(erasure):
        return same
    erasure.ordered_by = actor
    erasure.save()
    enqueue_on_commit(carry_out_erasures)
    return erasure


def lift(erasure: Erasure, actor: Actor) -> None:
    """Stop erasing later captures. Nothing comes back."""
    stored = Erasure.objects.filter(pk=erasure.pk)
    with changing(stored):
        stored.filter(lifted_at=None).update(lifted_at=timezone.now(), lifted_by=actor)
    erasure.refresh_from_db()
    enqueue_on_commit(carry_out_erasures)  # which tells the stores


def with_counts() -> QuerySet[Erasure]:
    return Erasure.objects.select_related("ordered_by").annotate(record_count=Count("records"))


def progress_by_store(erasure: Erasure) -> QuerySet[Store]:
    """Return the stores, each with `files_left` to remove, `searches_left` to make, and when it was `cleared_at`."""
    undone = Q(removals__done_at=None)
    is_search = Q(removals__name=Removal.STRAYS)
    counts = {
        "files_left": Count("removals", filter=undone & ~is_search),
        "searches_left": Count("removals", filter=undone & is_search),
        "cleared_at": Max("removals__done_at"),
    }
    return Store.objects.filter(removals__erasure=erasure).annotate(**counts).order_by("pk")
