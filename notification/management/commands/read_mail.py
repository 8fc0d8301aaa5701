import json
import mailbox
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from core.commands import ArchiveCommand, counted
from notification.incoming.imap import MailboxError, new_mail
from notification.incoming.intake import receive
from notification.incoming.limits import MAX_BYTES
from notification.incoming.parser import Mail

_OUTLOOK = b"\xd0\xcf\x11\xe0"


class Command(ArchiveCommand):
    help = "Read bounces and replies from files, or from the mailbox that IMAP_URL names."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", metavar="FILE", help="a message (.eml), an mbox file or a folder")
        parser.add_argument("--dry-run", action="store_true", help="say what each message is, and change nothing")
        parser.add_argument("--json", action="store_true", help="print a line of JSON for each message")

    def handle(self, *args: Any, **options: Any) -> None:
        files, dry_run = options["files"], options["dry_run"]
        if not files and not settings.IMAP_URL:
            raise CommandError("Name the files to read, or set IMAP_URL to read a mailbox.")
        if missing := [name for name in files if not Path(name).exists()]:
            raise CommandError(f"There is no file “{missing[0]}”.")
        self._problems: list[str] = []
        kinds: Counter[str] = Counter()
        repeats = 0
        try:
            for name, mail in self._from_files(files) if files else new_mail(remember=not dry_run):
                verdict, is_new = receive(mail, dry_run=dry_run)
                kinds[str(verdict.kind)] += 1
                repeats += not is_new
                line = {"file": name, "kind": verdict.kind, "recipients": verdict.recipients}
                plain = f"{name}: {verdict.kind} {', '.join(verdict.recipients)}".strip()
                plain += "" if mail.is_whole else " (too large or complex to read, so it is left for a person)"
                self.stdout.write(json.dumps(line) if options["json"] else plain)
        except MailboxError as error:
            raise CommandError(str(error)) from None
        if not options["json"] and (kinds or not self._problems):
            tally = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
            sentences = [
                f"Read {counted(kinds.total(), 'message')}{tally and ': '}{tally}.",
                f"{repeats:,} had been read before." if repeats else "",
                "Nothing was changed." if dry_run else "",
            ]
            self.stdout.write(" ".join(filter(None, sentences)))
        if self._problems:
            more = len(self._problems) - 1
            others = f" {counted(more, 'more file')} could not be read." if more else ""
            raise CommandError(self._problems[0] + others)

    def _from_files(self, names: list[str]) -> Iterator[tuple[str, Mail]]:
        """Yield the messages in these files and folders. A file that cannot be read does not hold up the others."""
        for given in names:
            inside = sorted(str(path) for path in Path(given).rglob("[!.]*") if path.is_file())
            for name in inside if Path(given).is_dir() else [given]:
                try:
                    for raw in _messages_in(Path(name)):
                        mail = Mail(raw)
                        if mail.is_mail:
                            yield name, mail
                        elif raw.startswith(_OUTLOOK):
                            self._problems.append(f"“{name}” is in Outlook's own format. Save the message as .eml.")
                        else:
                            self._problems.append(f"“{name}” is not an e-mail message: it has no mail headers.")
                except OSError as error:
                    self._problems.append(f"“{name}” cannot be read: {error.strerror}.")


def _messages_in(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        start = file.read(5)
        if start != b"From " or path.suffix.lower() == ".eml":
            yield (start + file.read(MAX_BYTES)).lstrip(b"\r\n")
            return
    with closing(mailbox.mbox(path, create=False)) as messages:
        yield from map(messages.get_bytes, messages.keys())
