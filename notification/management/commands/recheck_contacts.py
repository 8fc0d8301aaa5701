from argparse import ArgumentParser
from typing import Any

from collection.models import Collection
from core.commands import ArchiveCommand, counted
from notification.contacts import recheck


class Command(ArchiveCommand):
    help = "List the contacts that are marked as not working, though the mail server found no fault with the address."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--clear", action="store_true", help="remove the marks, so that these contacts are used again"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        notices = recheck.wrongly_bounced(Collection.objects.all())
        for notice in notices:
            self.stdout.write(f"{notice.collection.slug}: {notice.address}: {notice.detail}")
            if options["clear"]:
                recheck.clear(notice, None)
        if not notices:
            self.stdout.write("No contact is marked without cause.")
        elif options["clear"]:
            self.stdout.write(f"Cleared {counted(len(notices), 'message')}. Start a round to write to their owners.")
        else:
            self.stdout.write(f"Found {counted(len(notices), 'message')}. Nothing was changed: add --clear for that.")
