"""The changes dataset: a row for each time that a page was added, removed or rewritten."""

from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _

from collection.models import Site
from core.batches import batches
from research.changes.rows import ChangeRow, changes_of
from research.changes.tasks import catch_up
from research.datasets.columns import Column, SiteColumns, Table, Type
from research.datasets.selection import Selection

_COLUMNS = [
    Column("url", Type.TEXT, _("The page's address.")),
    Column("title", Type.TEXT, _("The page's title.")),
    Column("change", Type.TEXT, _("added, removed or rewritten.")),
    Column("captured", Type.TIME, _("When the change was first seen.")),
    Column("previously_captured", Type.TIME, _("When things were last seen as they were before.")),
    Column("words_added", Type.INTEGER, _("How many words came.")),
    Column("words_removed", Type.INTEGER, _("How many words went.")),
    Column("text_added", Type.TEXT, _("The sentences that came, up to 30,000 characters.")),
    Column("text_removed", Type.TEXT, _("The sentences that went, up to 30,000 characters.")),
    Column("comparison_url", Type.TEXT, _("Where to see the change in the archive.")),
]


def changes_table(selection: Selection) -> Table:
    catch_up()  # or the latest captures' changes would be missing
    of_sites = SiteColumns(selection)
    return Table([*of_sites.columns, *_COLUMNS], _rows(selection, of_sites))


def _rows(selection: Selection, of_sites: SiteColumns) -> Iterator[tuple]:
    for sites in selection.site_batches():
        cells = of_sites.cells(sites)
        for row in _changes(selection, sites):
            selection.beat()
            if selection.admits(row.key, *filter(None, (row.capture_id, row.previous_capture_id))):
                words = (row.words_added, row.words_removed, row.text_added, row.text_removed)
                when = (row.at, row.previous_at)
                yield (*cells[row.site_id], row.url, row.title, str(row.kind), *when, *words, row.comparison_url)


def _changes(selection: Selection, sites: dict[int, Site]) -> Iterator[ChangeRow]:
    """Yield these sites' changes. Of a search, those are the changes to or from a version that it finds."""
    for collection in dict.fromkeys(site.collection for site in sites.values()):
        own = {pk: site for pk, site in sites.items() if site.collection == collection}
        if not selection.subject.search:
            yield from changes_of(selection.viewer, collection, sites=list(own))
            continue
        found = {(page.key, page.capture) for page in selection.walk(selection.found(own).order_by("pk"))}
        for keys in batches(sorted({key for key, _capture in found}), 500):
            for row in changes_of(selection.viewer, collection, sites=list(own), keys=keys):
                if (row.key, row.capture_id) in found or (row.key, row.previous_capture_id) in found:
                    yield row
