"""Taking in an agent's file. A worker then imports it."""

from typing import IO

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from acquisition.imports.intake import receive
from acquisition.models import Crawl, WarcImport
from acquisition.tasks import run_imports
from core.jobs import enqueue_on_commit
from crawler.warc.checksums import Checksums


def deliver(crawl: Crawl, body: IO[bytes], name: str, size: int, sha256: str = "") -> tuple[WarcImport, bool]:
    """Store a file, and return its import and whether it is new. `size` and `sha256` are as the agent declared."""
    collection = crawl.bucket.collection

    def check(sums: Checksums) -> None:
        if sums.size != size:
            text = _("Only %(got)d of its %(size)d bytes arrived. Send it again.")
            raise ValidationError(text % {"got": sums.size, "size": size})
        if sha256 and sha256.lower() != sums.sha256:
            raise ValidationError(
                {"sha256": _("The file that arrived has the SHA-256 %s. Send it again.") % sums.sha256}
            )
        is_finished = Crawl.objects.select_for_update(no_key=True).get(pk=crawl.pk).agent_finished_at
        known = collection.warc_imports.filter(sha256=sums.sha256).exclude(state=WarcImport.State.FAILED).first()
        if known and known.crawl_id != crawl.pk:
            raise ValidationError(_("The collection has this file already, and a file counts for one crawl only."))
        if is_finished and not known:
            raise ValidationError(_("You have finished this crawl, so it takes no more files."))

    received = receive(collection, body, name, crawl.agent, crawl=crawl, check=check)
    enqueue_on_commit(run_imports)
    return received
