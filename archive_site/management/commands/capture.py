from argparse import ArgumentParser
from collections import Counter
from typing import Any

from django.core.management import CommandError

from acquisition.captures.on_demand import capture_now, held_back, why_not_captured
from acquisition.models import Capture
from archive_site.runtime.wait_for_captures import wait_for_captures
from collection.commands import add_collection_argument, find_collection
from collection.models import Site
from collection.sites.listings import belonging_to
from core.batches import batches
from core.commands import ArchiveCommand, counted
from crawler.cli import seconds


class Command(ArchiveCommand):
    help = "Capture every approved site of a collection now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_collection_argument(parser)
        parser.add_argument("--delay", type=seconds, metavar="S", help="a fixed pause between requests to a host")

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        approved = collection.sites.filter(state=Site.State.APPROVED)
        ids = capture_now(approved, None, delay=options["delay"])
        if left_out := approved.count() - len(ids):
            why = f"{counted(left_out, 'approved site')} cannot be captured. {why_not_captured(approved)}"
            if not ids:
                raise CommandError(why)
            self.stderr.write(why)
            for reason, held_ids in held_back(approved).items():
                for batch in batches(held_ids):
                    for url in Site.objects.filter(pk__in=batch).values_list("url", flat=True):
                        self.stderr.write(f"{url}: {reason}")
        if not ids:
            raise CommandError(
                f"“{collection}” has no approved sites. Approve some, or add them with `import_seeds --approve`."
            )
        captures = Capture.objects.filter(belonging_to(collection, "site__"), pk__range=(min(ids), max(ids)))
        with self.progress("Capturing", len(ids)) as advance_to:
            wait_for_captures(captures, ids, advance_to)
        wanted = set(ids)
        ended = [capture for capture in captures.order_by("pk") if capture.pk in wanted]
        for capture in ended:
            if capture.state != Capture.State.FINISHED or capture.queued_count:
                self.stderr.write(f"{capture.seed_url}: {capture.message or capture.get_state_display()}")
        states = Counter(capture.state for capture in ended)
        captured = states[Capture.State.FINISHED]
        failed = states[Capture.State.FAILED]
        held = sum(states[state] for state in Capture.UNDER_WAY)
        urls = counted(sum(capture.url_count for capture in ended), "URL")
        summary = f"Captured {captured:,} of {counted(len(ids), 'site')} ({urls}); {failed:,} failed"
        if stopped := states[Capture.State.STOPPED]:
            summary += f", {stopped:,} stopped"
        summary += f", {held:,} paused or put off: see Monitor on the staff pages." if held else "."
        if held or not captured:
            raise CommandError(summary)
        self.stdout.write(summary)
