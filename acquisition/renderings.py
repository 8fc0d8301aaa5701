"""Reading what the browser showed of a page when it was captured."""

from contextlib import closing
from typing import IO

from django.core.files.storage import default_storage

from acquisition.files import open_checked
from acquisition.models import Capture, Resource
from crawler.reading import Records
from crawler.renderings import Rendering, read_rendering


def may_be_rendered(capture: Capture) -> bool:
    return capture.crawl_settings.get("engine", "plain") != "plain"


def rendering_of(page: Resource) -> Rendering | None:
    """None if the page was not rendered. A revisit has a rendering of its own."""
    if page.file.awaits_erasure:  # it may show what was erased
        return None
    try:
        with default_storage.open(page.file.name) as file:
            return _behind(page, file)
    except Exception:  # warcio and zlib fail on damage in many ways
        with open_checked(page.file.name) as file:
            return _behind(page, file)


def _behind(page: Resource, file: IO[bytes]) -> Rendering | None:
    file.seek(page.offset + page.length)
    with closing(Records(file)) as records:
        return read_rendering(records, page.url)
