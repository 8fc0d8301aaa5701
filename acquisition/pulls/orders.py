"""Asking for a pull, and stopping one."""

import re
from dataclasses import astuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_variables

from acquisition.imports.intake import require_open
from acquisition.models import Pull, PulledFile
from acquisition.pulls.server import Login
from collection.audit.log import Kind, record
from collection.models import Collection
from collection.timeline import Actor
from core.jobs import enqueue_on_commit
from core.sealing import seal
from crawler.urls import BadUrlError, origin_of, parse_seed

ARCHIVE_IT = "https://warcs.archive-it.org/wasapi/v1/webdata"
MAX_LENGTH = 500
SEALED_FOR = "pull logins"

_FILTERS = re.compile(r"collection|crawl|filename|filetype|crawl-(time|start)-(after|before)")
_PAGING = ("page", "page_size", "format")


def list_url(address: str, remote_collection: str = "") -> str:
    """Return the address of a server's list, spelt one way, from what a person typed. Raises ValidationError."""
    address = address.strip()
    if "@" in address:  # it may hold a password, so it is not repeated
        raise ValidationError({"url": _("Give the address without a user name or password in it.")})
    try:
        url = parse_seed(address if "://" in address else f"https://{address}")
    except BadUrlError:
        raise ValidationError({"url": _("Give the server's address, such as %s.") % ARCHIVE_IT}) from None
    parts = urlsplit(url)
    query = {pair for pair in parse_qsl(parts.query) if pair[0] not in _PAGING}
    if not (remote_collection + "".join(value for _name, value in query)).strip().isprintable():
        raise ValidationError({"url": _("The address or the collection has a character that cannot be shown.")})
    if not all(_FILTERS.fullmatch(name) for name, _value in query):
        message = _("After its “?”, the address may have only WASAPI's filters, such as collection and crawl.")
        raise ValidationError({"url": message})
    if remote_collection.strip():
        query = {pair for pair in query if pair[0] != "collection"} | {("collection", remote_collection.strip())}
    path = parts.path
    if path.rstrip("/") in ("", "/wasapi", "/wasapi/v1"):
        path = "/wasapi/v1/webdata"
    url = origin_of(url) + path + (f"?{urlencode(sorted(query))}" if query else "")
    if len(url) > MAX_LENGTH:
        raise ValidationError({"url": _("The address is longer than %d characters.") % MAX_LENGTH})
    return url


@sensitive_variables()
def checked_login(username: str = "", password: str = "", token: str = "") -> Login:
    """Return a login that can be sent. Raises ValidationError."""
    login = Login(username.strip(), password, token.strip())
    if login.token and (login.username or password):
        raise ValidationError({"token": _("Give either a token, or a user name and a password.")})
    if not re.fullmatch(r"[!-~]*", login.token):
        raise ValidationError({"token": _("A token has no spaces or accents. Copy it again.")})
    if ":" in login.username or not (login.username + password).isprintable():
        raise ValidationError({"username": _("The user name or password has a character that cannot be sent.")})
    if bool(login.username) != bool(password):
        raise ValidationError({"password": _("Give both a user name and a password.")})
    return login


def pull_of(collection: Collection, url: str) -> Pull:
    """Return the collection's pull of a list, which is new if there was none. Raises ValidationError."""
    require_open(collection)
    return collection.pulls.get_or_create(url=url)[0]


@sensitive_variables()
@transaction.atomic
def request_pull(collection: Collection, url: str, login: Login, actor: Actor) -> Pull:
    """Have a worker run a pull. The login is kept, encrypted, until the run ends."""
    pull = pull_of(collection, url)
    details = {"sealed": seal(SEALED_FOR, astuple(login)), "requested_by": actor, "requested_at": timezone.now()}
    idle = Pull.objects.filter(pk=pull.pk).exclude(state=Pull.State.RUNNING)
    if not idle.update(state=Pull.State.WAITING, tries=0, retry_at=None, problems=[], **details):
        raise ValidationError(_("These files are being pulled already."))
    text = _("Pull requested, with a stored login") if login.token or login.username else _("Pull requested")
    record(Kind.SETTING, "pull-requested", text, _server_of(pull), collection)
    enqueue_on_commit("acquisition.pulls.tasks.run_pulls")
    pull.refresh_from_db()
    return pull


@transaction.atomic
def stop_pull(pull: Pull) -> None:
    """Stop a pull after the piece or the import that it is busy with, and forget its login."""
    unfinished = Pull.objects.filter(pk=pull.pk).exclude(state=Pull.State.FINISHED)
    if unfinished.update(state=Pull.State.STOPPED, sealed="", retry_at=None):
        record(Kind.SETTING, "pull-stopped", _("Pull stopped"), _server_of(pull), pull.collection)


def _server_of(pull: Pull) -> str:
    """Name a pull without its query, which may hold a key."""
    return f"{urlsplit(pull.url).hostname} (pull {pull.pk})"


def with_counts(pulls: QuerySet[Pull]) -> QuerySet[Pull]:
    imported = Q(files__state=PulledFile.State.IMPORTED)
    return pulls.annotate(
        listed_count=Count("files"),
        imported_count=Count("files", filter=imported),
        remaining_count=Count("files", filter=Q(files__state__in=PulledFile.TO_DO)),
        listed_bytes=Sum("files__size", default=0),
        imported_bytes=Sum("files__size", filter=imported, default=0),
    )


def incomplete_pulls() -> QuerySet[Pull]:
    return Pull.objects.filter(state=Pull.State.FAILED, collection__closed_at=None)
