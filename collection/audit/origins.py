"""Who is acting. It is set where a request or a command begins, so that no action has to be told."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.translation import gettext as _

from collection.models import ApiToken, AuditEntry

By = AuditEntry.By


@dataclass(frozen=True)
class Origin:
    by: By = By.GLEANERY
    via: str = ""
    address: str = ""
    request: HttpRequest | None = None  # its user is read late, since the API learns of a token only in the view
    person: User | None = None  # who has shown a link or a password, and is not signed in yet
    earlier: dict[str, Any] | None = None  # what `who` said when the work was asked for


_current: ContextVar[Origin | None] = ContextVar("origin", default=None)


@contextmanager
def _acting(origin: Origin) -> Iterator[None]:
    before = _current.set(origin)
    try:
        yield
    finally:
        _current.reset(before)


def in_request(request: HttpRequest, address: str) -> Any:
    return _acting(Origin(By.VISITOR, address=address, request=request))


def in_command(name: str) -> Any:
    """Its arguments are left out, since they may hold a secret."""
    try:
        via = _("gleanery %(command)s, run by %(account)s") % {"command": name, "account": getpass.getuser()}
    except (KeyError, OSError):  # a container's user may have no name
        via = f"gleanery {name}"
    return _acting(Origin(By.COMMAND, via))


def acting_as(by: By, via: str = "") -> Any:
    """Name another actor than whoever is signed in, at the same address."""
    return _acting(replace(_current.get() or Origin(), by=by, via=via, request=None, person=None, earlier=None))


def as_person(user: User) -> Any:
    """Name the person who is on their way in. Their account may still be unsaved."""
    origin = _current.get()
    return _acting(replace(origin, person=user)) if origin and origin.request else nullcontext()


def on_behalf_of(earlier: dict[str, Any]) -> Any:
    """Log background work as the deed of whoever asked for it."""
    return _acting(Origin(earlier=earlier))


def who(actor: User | None = None) -> dict[str, Any]:
    """Return an entry's fields for who acts. `actor` counts only where no request or command says so."""
    origin = _current.get() or Origin(By.PERSON if actor else By.GLEANERY)
    if origin.earlier:
        return origin.earlier
    fields: dict[str, Any] = {"by": origin.by, "via": origin.via, "address": origin.address}
    user = getattr(origin.request, "user", None) if _current.get() else actor
    if origin.person and not isinstance(user, User):
        user = origin.person
    if isinstance(user, User):
        fields |= {"by": By.PERSON, "user_id": user.pk, "username": user.username}
    token = getattr(origin.request, "auth", None)
    if isinstance(token, ApiToken):
        fields |= {"by": By.TOKEN, "via": _("token %(id)s, “%(name)s”") % {"id": token.pk, "name": token.name}}
    return fields
