"""The paths that a letter about robots.txt names."""

import re
from itertools import islice

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from acquisition.captures.crawl_log import CrawlLog
from acquisition.models import Capture
from collection.models import Site
from crawler.statuses import Status
from crawler.urls import domain_of, host_of, origin_of, resolve, target_of

MAX_PATHS = 50
MAX_LINES_READ = 20_000


def last_capture(site: Site) -> Capture | None:
    """Return the latest capture that has ended. A failed one counts: robots.txt may have forbidden the seed."""
    return site.captures.exclude(state__in=Capture.UNDER_WAY).exclude(crawl_settings={}).order_by("-pk").first()


def blocked_paths(site: Site, capture: Capture | None = None) -> list[str]:
    """Return the paths that the owner's robots.txt kept out of a capture, or their folders if there are many."""
    capture = capture or last_capture(site)
    if not capture:
        return []
    own = {domain_of(host_of(url)) for url in (site.url, capture.entry_url or site.url)}
    home = origin_of(site.url)
    found = set()
    for line in islice(CrawlLog(capture).search(f" {Status.ROBOTS:d} "), MAX_LINES_READ):
        if line.status == Status.ROBOTS and domain_of(host_of(line.url)) in own:
            origin = origin_of(line.url)
            found.add(("" if origin == home else origin, target_of(line.url)))
    for depth in (None, 3, 2, 1):
        paths = sorted({origin + _folder(target, depth) for origin, target in found})
        if len(paths) <= MAX_PATHS:
            break
    return paths[:MAX_PATHS]


def typed_paths(site: Site, lines: list[str]) -> list[str]:
    """Clean the paths or whole addresses that staff typed."""
    paths = []
    for line in filter(None, map(str.strip, lines)):
        line = re.sub(r"(?i)^(dis)?allow:\s*", "", line)
        url = resolve(origin_of(site.url) + "/", line)
        if not url or len(url) > 2000:
            raise ValidationError({"paths": _("“%s” is not a path such as /calendar/.") % line[:80]})
        paths.append(target_of(url) if origin_of(url) == origin_of(site.url) else url)
    if not 0 < len(paths) <= MAX_PATHS:
        raise ValidationError({"paths": _("Give from 1 to %d paths, one on each line.") % MAX_PATHS})
    return list(dict.fromkeys(paths))


def _folder(target: str, depth: int | None) -> str:
    if depth is None:
        return target
    parts = target.partition("?")[0].split("/")
    return "/".join(parts) if len(parts) == 2 else "/".join(parts[: min(depth + 1, len(parts) - 1)]) + "/"
