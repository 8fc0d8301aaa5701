"""Drawing a sample of the universe, keeping the record of it, and acting on it."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet, TextChoices
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Field, Nomination, Producer, ProducerType, Sample, SampleEntry, Site
from collection.nominations import decisions
from collection.schema.groups import labels_by_producer
from collection.sites.producers import FOUND, having_site, universe
from collection.timeline import Actor, note
from core.batches import batches
from core.text import folded

MAX_SEED = 999_999_999


class Among(TextChoices):
    ALL = "all", _("All known producers")
    FOUND = "found", _("Producers with a site")
    NOMINATED = "nominated", _("Producers with a site that awaits a decision")
    MISSING = "missing", _("Producers with no site found yet")


@dataclass
class Design:
    name: str
    method: str
    size: int
    among: str = Among.ALL
    producer_type: ProducerType | None = None
    stratify_by: Field | None = None  # None is by producer type
    seed: int | None = None


@transaction.atomic
def draw_sample(collection: Collection, design: Design, actor: Actor) -> Sample:
    field = design.stratify_by
    if field and design.method != Sample.Method.STRATIFIED:
        raise ValidationError({"stratify_by": _("Only a stratified sample is divided by a field.")})
    if field and design.producer_type not in (None, field.producer_type):
        raise ValidationError({"stratify_by": _("This field belongs to another producer type.")})
    kind = field.producer_type if field else design.producer_type
    # Sorted here, as databases differ in their alphabetical order.
    rows = _frame(collection, design.among, kind).values_list("pk", "name", "type__name")
    unnamed = dict(collection.sites.filter(producer__name="").values_list("producer", "url"))
    frame = [(pk, name or unnamed.get(pk, ""), of_type or "") for pk, name, of_type in rows]
    frame.sort(key=lambda line: (folded(line[1]), line[0]))
    if not 0 < design.size <= len(frame):
        raise ValidationError({"size": _("There are %(count)d to draw from.") % {"count": len(frame)}})
    stratified = design.method == Sample.Method.STRATIFIED
    labels = labels_by_producer(field) if field else {pk: {of_type} for pk, _name, of_type in frame if stratified}
    strata = ["; ".join(sorted(labels.get(line[0], ()))) for line in frame]
    sample = collection.samples.create(
        name=design.name,
        method=design.method,
        seed=secrets.randbelow(MAX_SEED) if design.seed is None else design.seed,
        size=design.size,
        frame_size=len(frame),
        frame=f"{Among(design.among).label} ({kind})" if kind else str(Among(design.among).label),
        stratified_by=str(field or _("Producer type")) if stratified else "",
        drawn_by=actor,
    )
    drawn = draw(sample.method, sample.seed, sample.size, strata)
    for batch in batches(enumerate(zip(frame, strata, strict=True), 1)):
        SampleEntry.objects.bulk_create(
            SampleEntry(sample=sample, number=n, producer_id=line[0], name=line[1], stratum=stratum, drawn=n in drawn)
            for n, (line, stratum) in batch
        )
    text = _("Drawn in the sample “%(name)s” (%(method)s, random seed %(seed)d)")
    details = {"name": sample.name, "method": sample.get_method_display().lower(), "seed": sample.seed}
    note(list(sites_of(sample).values_list("pk", flat=True)), actor, "sampled", text % details)
    return sample


def reproduces(sample: Sample) -> bool:
    """Return whether a new draw, by the recorded method and seed from the recorded frame, gives the same producers."""
    entries = list(sample.entries.order_by("number").values_list("number", "stratum", "drawn"))
    again = draw(sample.method, sample.seed, sample.size, [stratum for _number, stratum, _drawn in entries])
    return again == {number for number, _stratum, drawn in entries if drawn}


def producers_of(sample: Sample, drawn: bool = True) -> QuerySet[Producer]:
    """Return the producers that were drawn, or those of the frame that were not."""
    chosen = sample.entries.filter(drawn=True, producer__isnull=False).values("producer")
    if drawn:
        return Producer.objects.filter(pk__in=chosen)
    return Producer.objects.filter(pk__in=sample.entries.values("producer")).exclude(pk__in=chosen)


def sites_of(sample: Sample, drawn: bool = True) -> QuerySet[Site]:
    return Site.objects.filter(producer__in=producers_of(sample, drawn), state__in=FOUND)


def undecided(sample: Sample, drawn: bool = True) -> QuerySet[Nomination]:
    return Nomination.objects.filter(site__in=sites_of(sample, drawn), state__in=Nomination.UNDECIDED)


def approve_drawn(sample: Sample, actor: Actor) -> int:
    return decisions.approve(undecided(sample), actor)


@transaction.atomic
def reject_undrawn(sample: Sample, actor: Actor) -> int:
    # They were part of the frame, so they stay in the universe.
    Producer.objects.filter(pk__in=producers_of(sample, drawn=False)).update(listed=True)
    reason = _("Not drawn in the sample “%(name)s”.") % {"name": sample.name}
    return decisions.reject(undecided(sample, drawn=False), actor, reason)


def _frame(collection: Collection, among: str, kind: ProducerType | None) -> QuerySet[Producer]:
    producers = universe(collection.producers.filter(type=kind) if kind else collection.producers.all())
    if among == Among.NOMINATED:
        return producers.filter(pk__in=collection.sites.filter(state=Site.State.NOMINATED).values("producer"))
    return producers if among == Among.ALL else having_site(producers, among == Among.FOUND)


def draw(method: str, seed: int, size: int, strata: Sequence[str]) -> set[int]:
    """Return the numbers drawn, counting from 1. `strata` has an item for each line of the frame."""
    total = len(strata)
    if method == "systematic":
        start = _random_key(seed, "start") % total
        return {(start + step * total) // size + 1 for step in range(size)}
    if method == "random":
        return _pick(seed, range(1, total + 1), size)
    members = defaultdict(list)
    for number, stratum in enumerate(strata, 1):
        members[stratum].append(number)
    shares = {stratum: divmod(size * len(numbers), total) for stratum, numbers in members.items()}
    spare = size - sum(whole for whole, _rest in shares.values())
    rounded_up = set(sorted(shares, key=lambda stratum: (-shares[stratum][1], _random_key(seed, stratum)))[:spare])
    return {
        number
        for stratum, numbers in members.items()
        for number in _pick(seed, numbers, shares[stratum][0] + (stratum in rounded_up))
    }


def _pick(seed: int, numbers: Iterable[int], count: int) -> set[int]:
    return set(sorted(numbers, key=lambda number: _random_key(seed, number))[:count])


def _random_key(seed: int, name: object) -> int:
    return int.from_bytes(sha256(f"{seed}:{name}".encode()).digest())
