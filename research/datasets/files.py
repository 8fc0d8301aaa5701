"""The list of files by type: a row for each capture of each file."""

from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _

from research.datasets.columns import Column, SiteColumns, Table, Type, replay_address
from research.datasets.selection import Selection

# By a part of the media type. The first that fits counts.
_TYPES = {
    "image": ("image/",),
    "audio": ("audio/", "application/ogg"),
    "video": ("video/", "mpegurl", "dash+xml", "shockwave-flash", "realmedia"),
    "html": ("html",),
    "pdf": ("pdf",),
    "spreadsheet": ("spreadsheet", "excel", "text/csv", "tab-separated"),
    "presentation": ("presentation", "powerpoint"),
    "document": ("msword", "ms-word", "wordprocessing", "opendocument.text", "wordperfect", "rtf", "epub"),
    "font": ("font",),
    "style": ("text/css",),
    "script": ("javascript", "ecmascript", "wasm"),
    "feed": ("rss", "atom"),
    "data": ("json", "xml"),
    "archive": ("zip", "x-tar", "-compressed", "vnd.rar"),
    "text": ("text/",),
}
_COLUMNS = [
    Column("file_type", Type.TEXT, _("One of: %s, other.")),
    Column("media_type", Type.TEXT, _("Such as image/png.")),
    Column("url", Type.TEXT, _("The file's address.")),
    Column("captured", Type.TIME, _("When it was captured.")),
    Column("bytes", Type.INTEGER, _("Its size as it was sent, which may be compressed.")),
    Column("digest", Type.TEXT, _("The same for all files with the same bytes.")),
    Column("replay_url", Type.TEXT, _("Where to see it in the archive.")),
]


def files_table(selection: Selection) -> Table:
    of_sites = SiteColumns(selection)
    file_type, *others = _COLUMNS
    file_type = file_type._replace(description=file_type.description % ", ".join(sorted(_TYPES)))
    return Table([*of_sites.columns, file_type, *others], _rows(selection, of_sites))


def type_of(media_type: str) -> str:
    return next((name for name, parts in _TYPES.items() if any(part in media_type for part in parts)), "other")


def _rows(selection: Selection, of_sites: SiteColumns) -> Iterator[tuple]:
    for sites in selection.site_batches():
        cells = of_sites.cells(sites)
        files = selection.found(sites).order_by("capture__site", "mime", "key", "at", "pk")
        for file in selection.walk(files, "mime", "url", "at", "size", "original__size", "digest"):
            size = file.size if file.original__size is None else file.original__size
            what = (type_of(file.mime), file.mime or None, file.url, file.at, size, file.digest)
            yield (*cells[file.capture__site], *what, replay_address(file.at, file.url))
