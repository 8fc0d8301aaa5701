"""Drawing a sample of a collection's resources, to see what is in it."""

import secrets
from collections import Counter
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet, Value
from django.db.models.functions import ExtractYear
from django.utils.translation import gettext as _

from access.policy.decision import Viewer, visible_resources
from acquisition.models import Capture, Resource
from appraisal.models import ResourceSample
from collection.models import Collection, Site
from collection.sites.samples import draw
from collection.timeline import Actor
from core.batches import BATCH

MAX_SIZE = BATCH
MAX_SEED = 10**9
STRATA_KEPT = 30

Strata = ResourceSample.Strata
_STRATUM: dict[str, Any] = {
    "": Value(""),
    Strata.TYPE: "mime",
    Strata.SITE: "capture__site",
    Strata.PRODUCER_TYPE: "capture__site__producer__type__name",
    Strata.STATUS: "status",
    Strata.YEAR: ExtractYear("at"),
}


def draw_resources(
    collection: Collection,
    actor: Actor,
    size: int,
    stratified_by: str = "",
    pages_only: bool = False,
    seed: int | None = None,
) -> ResourceSample:
    """Draw a sample in which each stratum gets its share. While the index stays the same, so does a seed's draw."""
    frame = Resource.objects.filter(
        capture__site__collection=collection, capture__state=Capture.State.FINISHED, capture__is_test=False
    )
    frame = frame.filter(status=200, mime__contains="html") if pages_only else frame
    ids, strata = [], []
    names: dict[object, str] = {}  # so that a million rows share a few strings
    for pk, stratum in frame.order_by("pk").values_list("pk", _STRATUM[stratified_by]).iterator(20_000):
        ids.append(pk)
        strata.append(names.setdefault(stratum, str(stratum or "")))
    if not ids:
        raise ValidationError(_("There is nothing to draw from yet. Capture a site first."))
    seed = secrets.randbelow(MAX_SEED) if seed is None else seed
    numbers = sorted(draw("stratified" if stratified_by else "random", seed, min(size, len(ids)), strata))
    drawn = Counter(strata[number - 1] for number in numbers)
    largest = Counter(strata).most_common(STRATA_KEPT) if stratified_by else []
    labels = {"": _("Not known")}
    if stratified_by == Strata.SITE:
        sites = Site.objects.filter(pk__in=[name for name, _count in largest]).select_related("producer")
        labels |= {str(site.pk): str(site) for site in sites}
    return ResourceSample.objects.create(
        collection=collection,
        stratified_by=stratified_by,
        pages_only=pages_only,
        seed=seed,
        size=len(numbers),
        frame_size=len(ids),
        strata=[{"name": labels.get(name, name), "resources": count, "drawn": drawn[name]} for name, count in largest],
        resource_ids=[ids[number - 1] for number in numbers],
        drawn_by=actor,
    )


def resources_of(sample: ResourceSample, viewer: Viewer) -> QuerySet[Resource]:
    """Return the sample's resources that the viewer may see, without any that have been deleted since."""
    return visible_resources(viewer).filter(pk__in=sample.resource_ids)
