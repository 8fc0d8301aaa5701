import gc
import json
from argparse import ArgumentParser
from typing import Any

from appraisal.analysis import surveys
from appraisal.discovery import suggestions
from collection.commands import add_collection_argument, find_collection
from collection.models import Collection
from core.commands import ArchiveCommand, counted

SHOWN = 20


class Command(ArchiveCommand):
    help = "Suggest sites that a collection lacks, from what its captures link to."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_collection_argument(parser)
        parser.add_argument("--json", action="store_true", help="print every suggestion as JSON, the best first")

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        gc.set_threshold(200_000)  # a million links are a million small lists, and none is in a cycle
        with self.progress("Reading captures", surveys.sites_behind().filter(collection=collection).count()) as advance:
            suggestions.refresh(collection, report=advance)
        found = list(suggestions.undecided(collection).values("url", "score", "reasons"))
        if options["json"]:
            self.stdout.write(json.dumps(found))
            self.stderr.write(_summary(collection, len(found)), style_func=str)
            return
        for one in found[:SHOWN]:
            lines = [f"{one['score']:6.1f}  {one['url']}", *(f"        {reason}" for reason in one["reasons"])]
            self.stdout.write("\n".join("".join(filter(str.isprintable, line)) for line in lines))
        more = f" These are the first {SHOWN}. Use --json to see them all." if len(found) > SHOWN else ""
        self.stdout.write(_summary(collection, len(found)) + more)


def _summary(collection: Collection, count: int) -> str:
    if count:
        return f"{counted(count, 'suggestion')} for “{collection}”."
    if surveys.readable().filter(site__collection=collection).exists():
        return f"No suggestions: the captures of “{collection}” link to no site that is still undecided."
    return f"No suggestions: “{collection}” has no captures yet. Run `capture` or `import_warcs` first."
