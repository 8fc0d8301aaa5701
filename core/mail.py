"""How all our mail leaves, and plain mail to staff and nominators."""

import logging
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from email.utils import formataddr, parseaddr
from urllib.parse import urlsplit

from ada_url import idna_to_ascii, idna_to_unicode
from django.conf import settings
from django.core.mail import DNS_NAME, get_connection, send_mass_mail
from django.core.mail.backends.base import BaseEmailBackend

log = logging.getLogger(__name__)

_PUBLIC_NAME = re.compile(r"([a-z0-9-]+\.)+(?!(local|localhost|localdomain)$)[a-z][a-z0-9-]+")


def ascii_address(address: str) -> str:
    """Return the address with its domain in IDNA 2008. Django would use IDNA 2003, which makes “ss” of “ß”.

    Raises ValueError if the domain cannot be encoded.
    """
    local, at, domain = address.rpartition("@")
    if domain.isascii():
        return address
    encoded = idna_to_ascii(domain).decode()
    if not encoded:
        raise ValueError(f"“{domain}” is not a domain name.")
    return f"{local}{at}{encoded}"


def spellings(address: str) -> set[str]:
    """Return the address as it is, as mail servers write it, and as people do."""
    with suppress(ValueError):
        encoded = ascii_address(address)
        local, at, domain = encoded.rpartition("@")
        return {address, encoded, f"{local}{at}{idna_to_unicode(domain)}"}
    return {address}


def sender() -> str:
    """Return DEFAULT_FROM_EMAIL, fit for a header."""
    name, address = parseaddr(settings.DEFAULT_FROM_EMAIL)
    return formataddr((name, ascii_address(address)))


def host_name() -> str:
    """Return the name with which we greet mail servers. Many refuse a bare one, such as a container has."""
    for name in (urlsplit(settings.APP_URL).hostname or "", parseaddr(settings.DEFAULT_FROM_EMAIL)[1]):
        domain = idna_to_ascii(name.rpartition("@")[2]).decode()
        if _PUBLIC_NAME.fullmatch(domain):
            return domain
    own = socket.getfqdn().lower()
    return own if _PUBLIC_NAME.fullmatch(own) else "[127.0.0.1]"


def mail_connection() -> BaseEmailBackend:
    """Return a connection, not yet open, that greets with `host_name`."""
    DNS_NAME._fqdn = host_name()  # Django has no setting for it
    return get_connection()


def send_to_each(addresses: Iterable[str], subject: str, text: str) -> bool:
    """Mail each address, and return False if that failed. Without `settings.MAIL_IS_SENT`, mail goes to files."""
    subject = " ".join(f"[{settings.INSTITUTION}] {subject}".split())  # a line break would begin another header
    try:
        letters = [(subject, text, sender(), [ascii_address(address)]) for address in addresses if address]
        send_mass_mail(letters, connection=mail_connection())
    except (OSError, ValueError) as error:
        log.warning("The mail “%s” was not sent: %s", subject, error)
        return False
    return True
