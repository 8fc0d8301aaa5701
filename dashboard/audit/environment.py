"""Logging how the environment's settings differ from those of the last start."""

import logging
from collections.abc import Mapping

from django.db import OperationalError, transaction
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from collection.audit.log import Change, Deed, Kind, record_all, shortened
from collection.models import StartSettings

_PREFIXES = ("GLEANERY_", "DATABASE_URL", "REDIS_URL", "EMAIL_", "IMAP_", "AWS_")
# Any other is taken for a secret, so that a new setting is safe until it is listed here.
_PLAIN = {
    f"GLEANERY_{name}"
    for name in (
        *("NAME", "CONTACT", "TIME_ZONE", "HSTS_DAYS", "READING_ROOM", "TRUSTED_PROXIES", "API_PER_MINUTE"),
        *("OIDC_NAME", "OIDC_GROUPS_CLAIM", "OIDC_SCOPES", "OIDC_ONLY", "MAIL_PER_MINUTE", "ALLOW_NETWORKS"),
        "ALLOW_SERVERS",
        *("NO_PROXY", "CAPTURES_AT_ONCE", "BROWSERS", "DATA", "MIN_FREE_MB", "DISK_WARNING_MB", "UPLOAD_GB"),
        *("BACKUP_DAYS", "COPY_BEFORE_UPGRADE", "CA_FILE", "LOG_LEVEL", "LOG_FORMAT"),
    )
}

log = logging.getLogger(__name__)


def record_environment(command: str, environment: Mapping[str, str]) -> None:
    """Each command is compared with its own last start, since workers may have other settings than the web server."""
    now = {name: _kept(name, value) for name, value in environment.items() if value and name.startswith(_PREFIXES)}
    before = StartSettings.objects.filter(command=command).values_list("values", flat=True).first() or {}
    names = sorted(name for name in before | now if before.get(name) != now.get(name))
    if not names:
        return
    changes = tuple(_change(name, before.get(name, ""), now.get(name, "")) for name in names)
    deed = Deed(Kind.SETTING, "environment-changed", _("Started with other settings"), changes=changes)
    try:
        with transaction.atomic():
            StartSettings.objects.update_or_create(command=command, defaults={"values": now})
            record_all([(deed, f"gleanery {command}")])
    except OperationalError as error:  # it must start on a full disk too
        log.error("The audit log will learn at the next start that %s changed (%s).", ", ".join(names), error)


def _kept(name: str, value: str) -> str:
    if name in _PLAIN:
        return shortened(value)
    return salted_hmac(f"audit {name}", value.encode(errors="replace"), algorithm="sha256").hexdigest()


def _change(name: str, old: str, new: str) -> Change:
    if name in _PLAIN:
        return Change(name, old, new)
    return Change(name) if old and new else Change(name, old and _("set"), new and _("set"))
