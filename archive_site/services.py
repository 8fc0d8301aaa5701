"""The settings for SQLite, Redis and the mail server, made safe and whole before Django starts."""

import sqlite3
from typing import Any
from urllib.parse import parse_qsl, urlencode

import environ
from django.core.exceptions import ImproperlyConfigured

from archive_site.environment import SetupError

OLDEST_SQLITE = (3, 34)
SMTP_BACKEND = "core.mail_backend.SmtpBackend"


def sqlite_engine() -> str:
    return "django.db.backends.sqlite3" if sqlite3.sqlite_version_info >= (3, 35) else "core.db.old_sqlite"


def require_usable_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise SetupError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Gleanery needs 3.34 or later. Name a PostgreSQL "
            "database in DATABASE_URL, or install Gleanery with Docker: see docs/deployment.md."
        )


def redis_url(text: str, authorities: str) -> str:
    """Return REDIS_URL. A secure one gets the options with which every client checks the server's certificate.

    Without them Celery checks nothing, and an older redis-py does not check the host name.
    """
    scheme, _, rest = text.strip().partition("://")
    if scheme.lower() != "rediss":
        return text.strip()
    address, _, query = rest.partition("?")
    options = dict(parse_qsl(query))
    # Celery's manual spells it CERT_REQUIRED, which redis-py refuses.
    options["ssl_cert_reqs"] = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if options["ssl_cert_reqs"] not in ("required", "optional", "none"):  # Celery would take it for "none"
        raise SetupError("REDIS_URL: ssl_cert_reqs must be “required”. You can also leave it out.")
    options.setdefault("ssl_check_hostname", "false" if options["ssl_cert_reqs"] == "none" else "true")
    if authorities:
        options.setdefault("ssl_ca_certs", authorities)
    return f"rediss://{address}?{urlencode(options)}"


def mail_server(text: str) -> dict[str, Any]:
    """Return Django's settings for EMAIL_URL."""
    wrong = SetupError(
        "EMAIL_URL must look like smtp+tls://user:password@host:587. In a password, write / as %2F, # as %23 and "
        "? as %3F."
    )
    try:
        found = environ.Env.email_url_config(text.strip())
    except (ImproperlyConfigured, ValueError):  # their words may hold a part of the password
        raise wrong from None
    if not found["EMAIL_BACKEND"].endswith(".smtp.EmailBackend"):
        return found
    if not found["EMAIL_HOST"]:
        raise wrong
    if found["EMAIL_PORT"] == 465:  # that port never speaks STARTTLS, which is what smtps:// stands for here
        found |= {"EMAIL_USE_TLS": False, "EMAIL_USE_SSL": True}
    return found | {"EMAIL_BACKEND": SMTP_BACKEND}
