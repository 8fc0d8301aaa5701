"""The payloads that a site's earlier captures hold, so that an unchanged one is stored once."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Max
from django.db.models.functions import Coalesce

from acquisition.models import Capture, Resource
from crawler.warc import Original


def recent_originals(site_ids: Iterable[int]) -> dict[int, dict[str, Original]]:
    """By site and digest. Only the latest capture of each scope counts, so the cost does not grow with the years."""
    earlier = Capture.objects.filter(site__in=site_ids, state=Capture.State.FINISHED, is_test=False)
    latest = earlier.values("site", "crawl_settings__scope").annotate(latest=Max("pk")).values("latest")
    rows = Resource.objects.filter(capture__in=latest, size__gt=0).values_list(
        "capture__site", "digest", Coalesce("original__url", "url"), Coalesce("original__at", "at")
    )
    found: dict[int, dict[str, Original]] = defaultdict(dict)
    for site_id, digest, url, at in rows.iterator(5000):
        found[site_id][digest] = Original(url, at.strftime("%Y-%m-%dT%H:%M:%S.%fZ"))
    return found


def originals_among(site_id: int, digests: Iterable[str]) -> dict[str, int]:
    """By digest, the id of the site's latest response with that payload."""
    responses = Resource.objects.filter(
        digest__in=digests,
        original=None,
        capture__site=site_id,
        capture__state=Capture.State.FINISHED,
        capture__is_test=False,
    )
    return dict(responses.order_by("pk").values_list("digest", "pk"))
