"""Sparing the revisits whose payload lies in an erased record. They borrow it, until each has a copy of its own."""

from contextlib import closing
from typing import IO

from acquisition.models import BorrowedPayload, Resource, WarcFile
from core.batches import batches
from crawler.warc.reader import DamagedRecordError, Records, is_gzipped, reporting_damage, write_as_response
from preservation.erasure.warc_rewrite import Swap
from preservation.stores.copies import scratch_file

_END_OF_RECORD = b"\r\n\r\n"


def lend_payloads(holders: list[int]) -> None:
    """Free the revisits of resources that are about to be erased. Call it in that transaction."""
    Resource.objects.filter(original__in=holders, size=0).update(original=None)  # they need no payload
    revisits = list(Resource.objects.filter(original__in=holders).values_list("pk", "file", "original"))
    for ids in batches({file for _pk, file, _original in revisits}):
        WarcFile.objects.filter(pk__in=ids).update(awaits_erasure=True)
    columns = ("pk", "file", "offset", "length")
    positions = {pk: rest for pk, *rest in Resource.objects.filter(pk__in=holders).values_list(*columns)}
    positions |= {pk: rest for pk, *rest in BorrowedPayload.objects.filter(pk__in=holders).values_list(*columns)}
    borrowed = []
    for pk, _file, original in revisits:
        file_id, offset, length = positions[original]
        borrowed.append(BorrowedPayload(resource_id=pk, file_id=file_id, offset=offset, length=length))
    BorrowedPayload.objects.bulk_create(borrowed, 200)
    Resource.objects.filter(original__in=holders).update(original=None)


def own_copy(
    file: IO[bytes], offset: int, length: int, lender: IO[bytes], lent_at: int, spool: IO[bytes]
) -> Swap | None:
    """Append to `spool` a response to take the place of a revisit. Return None if there is no payload to be read."""
    start = spool.seek(0, 2)
    file.seek(offset)
    gzip = is_gzipped(file)
    try:
        with reporting_damage(), closing(Records(file)) as records:
            revisit = next(records)
        lender.seek(lent_at)
        with reporting_damage(), closing(Records(lender)) as records, scratch_file() as payload:
            original = next(records)
            if original.rec_type == "revisit":
                return None
            write_as_response(revisit, original, spool, payload, gzip=gzip)
    except DamagedRecordError:
        return None
    size = spool.tell() - start
    if not gzip:
        size -= len(_END_OF_RECORD)  # in a plain file a record's length leaves it out, so the revisit's stays
    return Swap(offset, length, spool, start, size)
