"""Making thumbnails, and saying who may see them."""

import json
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache
from io import BytesIO
from itertools import chain

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, TextField

from access.models import Thumbnail, ThumbnailPart
from access.policy import rules
from access.policy.decision import Viewer, visible_captures
from access.thumbnails import browser_jobs
from acquisition.content import may_be_rendered, rendering_of
from acquisition.index.renderings import imported_pictures
from acquisition.models import Capture, ImportedRendering, Resource
from collection.models import Site
from core.batches import batches
from core.db.prepared import PreparedRows, Slot, Unpacked
from crawler.content.renderings import PICTURES
from crawler.outlinks import read_requisites
from crawler.surt import url_key

WIDTH = 480
HEIGHT = 300
MAX_PARTS = 2000
MAX_PIXELS = 60_000_000  # of an imported screenshot, which may be of a whole long page
RECORDING_TAKES = timedelta(minutes=5)  # a file in a screenshot may be dated that much after it


def of_captures(viewer: Viewer, capture_ids: Iterable[int]) -> dict[int, int]:
    """Return the ids of the captures that have a thumbnail for this viewer, each mapped to itself."""
    return _ask(viewer, capture_ids, by_site=False)


def of_sites(viewer: Viewer, site_ids: Iterable[int]) -> dict[int, int]:
    """Return, for each site, the id of the last capture that has a thumbnail for this viewer."""
    return _ask(viewer, site_ids, by_site=True)


def page_of(capture: Capture, url: str) -> Resource | None:
    """Return the page's last copy, which is the one that was rendered if any was."""
    rows = capture.resources.filter(key=url_key(url), url=url, method="GET", status=200, is_orphan=False)
    return rows.select_related("file").order_by("-pk").first()


def make(thumbnail: Thumbnail) -> None:
    """Make the thumbnail from the screenshot that was taken at capture, or else from replay."""
    capture = thumbnail.capture
    page = page_of(capture, capture.entry_url)
    image, parts = _imported(page) if page and may_be_rendered(capture) else (None, [])
    if page and not image:
        picture, parts = _picture(capture, page)
        image = _reduced(picture) if picture else None
    _store(thumbnail, image, parts)


def make_next_without_browser() -> bool:
    """Make a thumbnail for which another tool took the screenshot. Return False if there is none to make."""
    if not ImportedRendering.objects.exists():
        return False
    of_entry = {"page__capture": OuterRef("capture"), "page__key": OuterRef("capture__entry_page__key")}
    pictures = ImportedRendering.objects.filter(kind__in=PICTURES, **of_entry)
    return browser_jobs.do_one(Thumbnail.objects.filter(Exists(pictures), capture__has_renderings=True), _make_imported)


def _make_imported(thumbnail: Thumbnail) -> None:
    page = page_of(thumbnail.capture, thumbnail.capture.entry_url)
    _store(thumbnail, *(_imported(page) if page else (None, [])))


def _store(thumbnail: Thumbnail, image: bytes | None, parts: list[int]) -> None:
    with transaction.atomic():
        if browser_jobs.finish(thumbnail, image=image):
            thumbnail.parts.all().delete()
            ThumbnailPart.objects.bulk_create(ThumbnailPart(thumbnail=thumbnail, resource_id=pk) for pk in parts)


def _imported(page: Resource) -> tuple[bytes | None, list[int]]:
    """Return a thumbnail from another tool's screenshot, with the ids of the resources that it may show."""
    for picture, at in imported_pictures(page):
        if image := _reduced(picture):
            # What a page embeds may have gone to another site's capture.
            rows = Resource.objects.filter(Q(capture=page.capture_id) | Q(file=page.file_id, at__gte=page.at))
            ids = rows.exclude(pk=page.pk).values_list("pk", flat=True)
            before = ids.filter(at__lt=page.at).order_by("-at")
            after = ids.filter(at__range=(page.at, max(at, page.at) + RECORDING_TAKES)).order_by("at")
            return image, [*before[:MAX_PARTS], *after[:MAX_PARTS]]
    return None, []


def _picture(capture: Capture, page: Resource) -> tuple[bytes, list[int]]:
    """Return a picture of the page, with the ids of the resources that it may show."""
    ids = capture.resources.values_list("pk", flat=True)
    rendering = rendering_of(page) if may_be_rendered(capture) else None
    if rendering and rendering.picture:
        # What the browser fetched precedes the page. What it shared with earlier pages may lie far back.
        needed = (urls for url, urls in read_requisites(capture.folder) if url == page.url)
        shared = (pk for some in batches(set(chain(*needed))) for pk in ids.filter(key__in=[*map(url_key, some)]))
        return rendering.picture, list({*ids.filter(pk__lt=page.pk).order_by("-pk")[:MAX_PARTS], *shared} - {page.pk})
    if not ("html" in page.mime or page.mime.startswith("image/")):
        return b"", []
    from access.thumbnails.browser_replay import replays  # few processes need it

    ((_page, shown),) = replays(capture, [page])
    if not shown:
        raise TimeoutError("The page could not be replayed.")
    keys = {url_key(url) for url in shown.used}
    return shown.picture, [pk for some in batches(keys) for pk in ids.filter(key__in=some).exclude(pk=page.pk)]


def _reduced(picture: bytes) -> bytes | None:
    """Return the picture as a small WebP image of its top, or None if it is blank or cannot be read."""
    from PIL import Image, ImageOps

    try:
        whole = Image.open(BytesIO(picture), formats=["JPEG", "PNG", "WEBP"])
        if whole.width * whole.height > MAX_PIXELS:
            return None
        small = ImageOps.fit(whole.convert("RGB"), (WIDTH, HEIGHT), Image.Resampling.LANCZOS, centering=(0.5, 0))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):  # Pillow's ways of finding damage
        return None
    if small.convert("L").getcolors(1):
        return None
    out = BytesIO()
    small.save(out, "WEBP", quality=70)
    return out.getvalue()


def _pictured(viewer: Viewer) -> QuerySet[Capture]:
    """Return the captures whose thumbnails the viewer may see. Closing one image on a page closes its thumbnail."""
    captures = visible_captures(viewer).filter(thumbnail__image__isnull=False)
    per_url = rules.per_url_rules(viewer, "resource__capture__", "resource__key", "resource__at")
    closed = ThumbnailPart.objects.filter(Q(*per_url.values(), _connector=Q.OR), thumbnail=OuterRef("pk"))
    as_staff = Q(site__collection__in=viewer.staff_of) if viewer.staff_of else Q()
    return captures.filter(as_staff | Q(~Exists(closed)))


def _ask(viewer: Viewer, ids: Iterable[int], *, by_site: bool) -> dict[int, int]:
    wanted = sorted(set(ids))
    rows = _statement(viewer, rules.today(), by_site)(ids=json.dumps(wanted)) if wanted else []
    return {row[0]: row[-1] for row in rows if row[-1]}


@lru_cache(64)
def _statement(viewer: Viewer, day: date, by_site: bool) -> PreparedRows:
    """Prepare a query whose rows begin with an id that was asked for, and end with a capture's."""
    ids = Unpacked(Slot("ids", TextField()))
    if not by_site:
        # As a subquery: among so many joins, PostgreSQL would look at the ids last.
        itself = _pictured(viewer).filter(pk=OuterRef("pk")).values("pk")[:1]
        return PreparedRows(Capture.objects.filter(pk__in=ids).values_list("pk", Subquery(itself)))
    last = (
        _pictured(viewer).filter(site=OuterRef("pk")).order_by("is_single_page", "-captured_at", "-pk").values("pk")[:1]
    )
    return PreparedRows(Site.objects.filter(pk__in=ids).values_list("pk", Subquery(last)))
