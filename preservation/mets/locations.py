"""Where METS says that a record lies."""

from typing import NamedTuple

from acquisition.models import WarcFile
from crawler.warc.checksums import Checksums
from preservation.packages.selection import ExportRow
from preservation.wasapi.files import address_of, public_name


class Container(NamedTuple):
    """A WARC file of the archive, or the extract that stands for it in a package."""

    source: WarcFile
    name: str
    href: str  # as seen from a capture's METS file
    checksums: Checksums
    is_extract: bool = False


class RecordLocations:
    """Locates records in the archive's own files, which WASAPI serves. A package has a subclass."""

    def container(self, file_id: int) -> Container:
        file = WarcFile.objects.select_related("source").get(pk=file_id)
        sums = Checksums(file.size, file.md5, file.sha1, file.sha256)
        return Container(file, public_name(file), address_of(file), sums)

    def span(self, row: ExportRow) -> tuple[int, int]:
        """Return a record's offset and length."""
        return row.offset, row.length
