"""A page that had to wait for a browser is fetched twice. Its last copy, the rendered one, stands for both.

So is a file that its host wrongly called unchanged, once that is found out.
"""

from collections import defaultdict
from collections.abc import Iterable

from acquisition.models import Capture, Resource
from core.db.id_lists import among
from crawler.http.validators import is_file_type

FIELDS = ("capture", "url", "method", "status", "mime", "at", "original")  # that `superseded` reads


def superseded(rows: Iterable[Resource]) -> dict[int, Resource]:
    """Map the id of each earlier copy of a page among these rows to the last that its capture fetched.

    What a patch fetched, perhaps months later, replaces no good copy. Nor does anything in an imported capture.
    """
    by_page = defaultdict(list)
    for row in rows:
        if row.status == 200 and row.method == "GET" and ("html" in row.mime or is_file_type(row.mime)):
            by_page[row.capture_id, row.url].append(row)
    repeated = [copies for copies in by_page.values() if len(copies) > 1]
    if not repeated:
        return {}
    captures = Capture.objects.filter(pk__in=among([copies[0].capture_id for copies in repeated]))
    ends = dict(captures.exclude(crawl_settings={}).values_list("pk", "finished_at"))
    found: dict[int, Resource] = {}
    for copies in repeated:
        end = ends.get(copies[0].capture_id)
        own = sorted((row for row in copies if end and row.at <= end), key=lambda row: (row.at, row.pk))
        found |= {row.pk: own[-1] for row in own[:-1] if "html" in row.mime or row.original_id}
    return found
