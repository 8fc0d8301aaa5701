"""Running a pull: list the server's files, then copy and import each new one in turn.

A lock, which dies with its holder, says who runs a pull. So a run that was killed can be taken up at once.
"""

import hashlib
import secrets
import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import Error, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.debug import sensitive_variables

from acquisition.imports import importer
from acquisition.imports.intake import list_import, require_open, safe_name
from acquisition.imports.room import lacks_room
from acquisition.models import Pull, PulledFile, WarcImport
from acquisition.pulls.downloads import download, downloads_folder
from acquisition.pulls.listing import RemoteFile, list_files
from acquisition.pulls.orders import SEALED_FOR
from acquisition.pulls.plan import plan_files
from acquisition.pulls.server import HaltError, Login, PullError, Server
from collection.models import Collection
from core.jobs import stopping
from core.leases import RetryPolicy
from core.locks import alone
from core.sealing import unseal
from crawler.statuses import Cancelled

RETRY = RetryPolicy(max_tries=8, first_pause=timedelta(minutes=10))  # about a day in all
MAX_FAILURES_IN_A_ROW = 3  # of files that are out of reach, after which the server is taken to be down

State = PulledFile.State
Report = Callable[[PulledFile, int, int], None]  # after each file: its row, and how many are done of how many


@dataclass
class Outcome:
    problems: list[str] = field(default_factory=list)
    imported: int = 0
    is_complete: bool = True
    may_mend: bool = False  # a later run may get further, though nobody changes anything

    def add_failure(self, error: PullError) -> None:
        self.is_complete = False
        self.may_mend |= error.passing


@sensitive_variables()
def pull_now(pull: Pull, login: Login, report: Report) -> Outcome:
    """Run a pull in this process, and store its login nowhere. Raises ValidationError if another is running it."""
    with alone(f"pull-{pull.pk}") as is_ours:
        if not is_ours:
            raise ValidationError(_("These files are being pulled already."))
        pull.requested_by = None
        Pull.objects.filter(pk=pull.pk).update(
            state=Pull.State.RUNNING,
            sealed="",
            problems=[],
            retry_at=None,
            requested_by=None,
            requested_at=timezone.now(),
        )
        try:
            outcome = _Run(pull, login, report).run()
        except Cancelled:
            return Outcome([_("Someone stopped the pull.")], is_complete=False)
        _end(pull, outcome)
        return outcome


def run_due_pulls() -> None:
    """Run the pulls that wait for a worker, and take up those whose process has died."""
    due = Pull.objects.filter(Q(retry_at=None) | Q(retry_at__lte=timezone.now()), state__in=Pull.UNDER_WAY)
    for pk in list(due.order_by("requested_at").values_list("pk", flat=True)):
        with alone(f"pull-{pk}") as is_ours, suppress(Cancelled):
            if is_ours and not stopping.is_set() and due.filter(pk=pk).update(state=Pull.State.RUNNING, retry_at=None):
                _run_in_worker(Pull.objects.get(pk=pk))


@sensitive_variables()
def _run_in_worker(pull: Pull) -> None:
    try:
        login = Login(*unseal(SEALED_FOR, pull.sealed))
    except InvalidToken:  # a command stores none
        _end(pull, Outcome([_("The pull was interrupted. Start it again, and it carries on.")], is_complete=False))
        return
    outcome = _Run(pull, login, lambda row, done, total: None).run()
    tries = 1 if outcome.imported else pull.tries + 1
    if outcome.may_mend and RETRY.allows(tries + 1):
        later = {"tries": tries, "retry_at": timezone.now() + RETRY.pause_after(tries), "problems": outcome.problems}
        Pull.objects.filter(pk=pull.pk, state=Pull.State.RUNNING).update(state=Pull.State.WAITING, **later)
    else:
        _end(pull, outcome)


def _end(pull: Pull, outcome: Outcome) -> None:
    state = Pull.State.FINISHED if outcome.is_complete else Pull.State.FAILED
    running = Pull.objects.filter(pk=pull.pk, state=Pull.State.RUNNING)
    try:
        running.update(state=state, sealed="", problems=outcome.problems)
    except Error as error:  # on a full disk it is left as if it had been killed
        if not lacks_room(error):
            raise


class _Run:
    def __init__(self, pull: Pull, login: Login, report: Report) -> None:
        self._pull = pull
        self._server = Server(pull.url, login, downloads_folder())
        self._report = report
        self._outcome = Outcome()

    def run(self) -> Outcome:
        """Copy and import what can be had. Raises Cancelled if the pull or the worker is stopped."""
        try:
            with closing(self._server):
                downloads_folder().mkdir(parents=True, exist_ok=True)
                self._take_all()
        except PullError as error:
            self._halt(error)
        except ValidationError as error:
            self._halt(PullError(" ".join(error.messages)))
        except (OSError, Error) as error:
            if lacks_room(error):
                message = _("The disk is full, or nearly full. Make room in the data folder.")
            elif isinstance(error, OSError):
                message = _("The data folder cannot be written to (%s).") % error.strerror
            else:
                raise
            self._halt(PullError(message, passing=True))
        return self._outcome

    def _halt(self, error: PullError) -> None:
        self._outcome.problems.append(str(error))
        self._outcome.is_complete = False
        self._outcome.may_mend = error.passing

    def _take_all(self) -> None:
        listed = list_files(self._server)
        self._outcome.problems += listed.notes
        if listed.fault:
            self._outcome.problems.append(str(listed.fault))
            self._outcome.add_failure(listed.fault)
        planned = plan_files(self._pull, listed)
        failures = 0
        for done, (row, file) in enumerate(planned, 1):
            try:
                self._take(row, file)
                failures = 0
            except HaltError:
                raise
            except PullError as error:
                _set(row, state=State.FAILED, problem=str(error))
                self._outcome.add_failure(error)
                failures += error.passing
            self._report(row, done, len(planned))
            if failures >= MAX_FAILURES_IN_A_ROW:
                raise PullError(_("Several files in a row were out of reach, so the rest were left."), passing=True)
        if failed := sum(row.state == State.FAILED for row, _file in planned):
            text = ngettext("%d file could not be copied.", "%d files could not be copied.", failed)
            self._outcome.problems.append(text % failed)

    def _checkpoint(self) -> None:
        if stopping.is_set() or not Pull.objects.filter(pk=self._pull.pk, state=Pull.State.RUNNING).exists():
            raise Cancelled

    def _take(self, row: PulledFile, file: RemoteFile) -> None:
        self._checkpoint()
        require_open(Collection.objects.get(pk=self._pull.collection_id))
        source = row.source
        if source and source.state != WarcImport.State.FAILED:  # the run that held its lease has died
            importer.LEASE.release(WarcImport.objects.filter(pk=source.pk, attempt=row.import_attempt))
        else:
            source = self._receive(row, file)
        self._import(row, source)
        if source.state == WarcImport.State.FINISHED:
            unchecked = _("The server gave no checksum, so only its size was checked.")
            _set(row, state=State.IMPORTED, problem="" if file.checksums else unchecked)
            self._outcome.imported += 1
        elif source.known_files:  # a package of files that the collection has
            _set(row, state=State.IMPORTED, source=None)
        elif importer.RETRY.allows(source.attempt - source.put_off_count):
            _set(row, state=State.REFUSED, problem=" ".join(source.problems))
        else:  # it was not the file's fault, so the next run fetches it again
            raise PullError(" ".join(source.problems))

    def _receive(self, row: PulledFile, file: RemoteFile) -> WarcImport:
        """Download a file, and move it among the imports."""
        identity = repr((self._pull.pk, self._pull.url, row.name, row.checksum))  # a restore gives out ids again
        partial = downloads_folder() / hashlib.sha256(identity.encode()).hexdigest()
        sums = download(self._server, file, partial, self._checkpoint)
        path = settings.CAPTURES_DIR / "imports" / secrets.token_hex(8) / safe_name(file.name)
        path.parent.mkdir(parents=True)
        is_new = False
        try:
            with transaction.atomic():
                details = {"holds_captures": True, "crawl_number": file.crawl}
                source, is_new = list_import(self._pull.collection, path, sums, self._pull.requested_by, **details)
                _set(row, state=State.IMPORTING, source=source, size=sums.size, problem="")
                partial.replace(path)
        finally:
            if not is_new:
                shutil.rmtree(path.parent, ignore_errors=True)
        return source

    def _import(self, row: PulledFile, source: WarcImport) -> None:
        """Import a file, or wait for the worker that does: a crawl's files must not each begin a capture."""
        while source.is_under_way:
            self._checkpoint()
            if importer.LEASE.free(WarcImport.objects.filter(pk=source.pk)).exists():
                _set(row, import_attempt=source.attempt + 1)
                importer.run_import(source)
            else:
                stopping.wait(1)
            source.refresh_from_db()


def _set(row: PulledFile, **changes: Any) -> None:
    for name, value in changes.items():
        setattr(row, name, value)
    row.save(update_fields=[*changes, "changed_at"])
