"""A film's manifest in replay. It offers only the renditions that the archive holds, so a player picks no other."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from access.policy.decision import visible_resources
from access.replay.lookup import MAX_REDIRECTS, is_good, nearest, with_files
from access.replay.request import Wanted
from acquisition.content import read_body
from acquisition.models import Resource
from crawler.links import MAX_PARSED_BYTES, dash, film_format, hls
from crawler.links.renditions import MAX_PARTS
from crawler.surt import url_key
from crawler.urls import resolve

SAMPLES = 12  # of a rendition's parts, from its first to its last
MAX_LISTED_PARTS = 20 * MAX_PARTS  # in all renditions
MAX_REPRESENTATIONS = 300  # a manifest with more is left as it is


def narrowed(content: bytes, resource: Resource, wanted: Wanted) -> bytes:
    """Return a manifest without the renditions that are less complete than others. Other content is unchanged."""
    match film_format(content[:4096]):
        case "playlist":
            text = content.decode("utf-8", "surrogateescape")
            text = _master(text, resource, wanted) if hls.is_master(text) else hls.ended(text)
            return text.encode("utf-8", "surrogateescape")
        case "manifest":
            return _manifest(content, resource, wanted)
    return content


def _master(text: str, resource: Resource, wanted: Wanted) -> str:
    references = {variant.reference for variant in hls.variants_in(text)}
    shares = {each: _share_of_playlist(resolve(resource.url, each), wanted) for each in references}
    most = max(shares.values(), default=0)
    return hls.with_only(text, {each for each, share in shares.items() if share == most}) if most else text


def _share_of_playlist(url: str | None, wanted: Wanted) -> float:
    for _ in range(MAX_REDIRECTS):
        row = nearest(replace(wanted, url=url, method="GET")) if url else None
        if not row or not is_good(row):
            break
        if not row.redirect:
            try:
                content = read_body(with_files(row), MAX_PARSED_BYTES)[1]
            except OSError:  # a damaged playlist cannot be played
                break
            return _share_held(hls.parts_in(content.decode(errors="replace")).references, row.url, wanted)
        url = row.redirect
    return 0


def _manifest(content: bytes, resource: Resource, wanted: Wanted) -> bytes:
    manifest = dash.Manifest(content, resource.url, resource.at)
    listed = [each for period in manifest.periods for track in period for each in track.representations]
    if not 1 < len(listed) <= MAX_REPRESENTATIONS:
        return content
    limit = min(MAX_PARTS, MAX_LISTED_PARTS // len(listed))
    shares = {each: _share_held(islice(each.references(), limit), each.base, wanted) for each in listed}
    unwanted = [each for period in manifest.periods for each in _less_complete(period, shares)]
    return manifest.without(unwanted) if unwanted else content


def _less_complete(
    period: list[dash.AdaptationSet], shares: dict[dash.Representation, float]
) -> Iterable[dash.Representation]:
    """Yield what a better-held rival could replace. A picture has rivals in every set, and a sound track in its own."""
    pictures = [each for track in period if track.is_video for each in track.representations]
    for track in period:
        most = max(shares[each] for each in (pictures if track.is_video else track.representations))
        yield from (each for each in track.representations if shares[each] < most)


def _share_held(references: Iterable[str], base: str, wanted: Wanted) -> float:
    parts = list(references)
    sample = {parts[step * (len(parts) - 1) // (SAMPLES - 1)] for step in range(SAMPLES if parts else 0)}
    keys = {url_key(url) for reference in sample if (url := resolve(base, reference))}
    held = visible_resources(wanted.viewer).filter(key__in=keys, status__range=(200, 399)).exclude(status=206)
    return len(set(held.values_list("key", flat=True))) / len(keys) if keys else 0
