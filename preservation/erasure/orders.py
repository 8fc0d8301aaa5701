"""Ordering an erasure, seeing beforehand what it would take, and lifting it."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from access.addresses import typed_url
from acquisition.models import Resource
from collection.batches import batches
from collection.nudges import nudge
from collection.text import printable
from collection.timeline import Actor
from crawler.urls import host_of
from preservation.erasure.finding import Cover, holders_of, keys_of, revisits_of
from preservation.models import Erasure, Store
from preservation.tasks import carry_out_erasures

MAX_ADDRESSES = 500
MAX_SHOWN = 100


class Address(NamedTuple):
    url: str
    copies: int
    is_named: bool  # if not, it has the same content as one that is


class Preview(NamedTuple):
    resources: int
    captures: int
    sites: int
    files: int
    unnamed: int  # of the resources, those at other addresses or dates that go because they share the content
    identical_left: int  # copies of the same content that would stay
    unmatched: list[str]
    addresses: list[Address]  # the first MAX_SHOWN
    more_addresses: int


def draft(addresses: Iterable[str], reason: str, **details: Any) -> Erasure:
    """Unsaved. `details` are the dates and `same_content`."""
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
            url = typed_url(text.removeprefix("*.").rstrip("*"))
            if text.startswith("*.") and (text.rstrip("/*").count("/") or "." not in host_of(url)):
                raise ValidationError(_("After “*.” comes a whole domain and nothing more, such as *.example.org."))
            addresses.append(f"*.{host_of(url)}" if text.startswith("*.") else url + "*" * text.endswith("*"))
        except ValidationError as error:
            problems.append(_("Line %(number)d: %(problem)s") % {"number": number, "problem": error.messages[0]})
    if problems:
        raise ValidationError({"addresses": problems[:10]})
    return list(dict.fromkeys(addresses))


def preview(erasure: Erasure) -> Preview:
    cover = Cover(erasure)
    by_address = {address: cover.named(keys=keys_of(address)) for address in erasure.addresses}
    named = set[int]().union(*by_address.values())
    identical = cover.identical(named)
    holders = holders_of(named | identical if erasure.same_content else named)
    going = holders | revisits_of(holders)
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
        *(len(going), len(captures), len(sites), len(files), len(going - named), len(identical - going)),
        *([address for address, ids in by_address.items() if not ids], shown, len(urls) - len(shown)),
    )


@transaction.atomic
def order_erasure(erasure: Erasure, actor: Actor) -> Erasure:
    """`erasure` is from `draft`. A worker carries it out. The same order, sent twice, is returned and not repeated."""
    terms = ("addresses", "captured_from", "captured_until", "same_content", "reason")
    if same := Erasure.objects.filter(lifted_at=None, **{name: getattr(erasure, name) for name in terms}).first():
        return same
    erasure.ordered_by = actor
    erasure.save()
    nudge(carry_out_erasures)
    return erasure


def lift(erasure: Erasure, actor: Actor) -> None:
    """Later captures are no longer erased. Nothing comes back."""
    Erasure.objects.filter(pk=erasure.pk, lifted_at=None).update(lifted_at=timezone.now(), lifted_by=actor)
    erasure.refresh_from_db()


def with_counts() -> QuerySet[Erasure]:
    return Erasure.objects.select_related("ordered_by").annotate(record_count=Count("records"))


def progress_by_store(erasure: Erasure) -> QuerySet[Store]:
    """With `files_left`, the old files that each has yet to remove, and `cleared_at`, when it last removed one."""
    counts = {"files_left": Count("removals", Q(removals__done_at=None)), "cleared_at": Max("removals__done_at")}
    return Store.objects.filter(removals__erasure=erasure).annotate(**counts).order_by("pk")
