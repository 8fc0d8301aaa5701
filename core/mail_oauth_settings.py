"""The settings with which mail servers are given a token in place of a password. docs/mail.md describes them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from core.server_connections import is_loopback

PREFIX = "GLEANERY_MAIL_"
_NAMES = ("OAUTH", "TENANT", "CLIENT_ID", "CLIENT_SECRET", "REFRESH_TOKEN", "KEY_FILE", "TOKEN_URL", "SCOPE")

MICROSOFT_TOKENS = "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token"
MICROSOFT_APPLICATION_SCOPE = "https://outlook.office365.com/.default"
GOOGLE_TOKENS = "https://oauth2.googleapis.com/token"
GOOGLE_SCOPE = "https://mail.google.com/"
_MICROSOFT_PERMISSIONS = {
    "EMAIL_URL": "https://outlook.office.com/SMTP.Send",
    "IMAP_URL": "https://outlook.office.com/IMAP.AccessAsUser.All",
}


@dataclass(frozen=True)
class MailOAuth:
    provider: str  # microsoft, google or other
    token_url: str
    scope: str
    client_id: str  # or a service account's address
    client_secret: str = field(default="", repr=False)
    refresh_token: str = field(default="", repr=False)
    private_key: str = field(default="", repr=False)  # a service account's
    key_id: str = ""

    def scope_for(self, setting: str) -> str:
        """Return what to ask for. Microsoft refuses the whole request if one permission in it was not granted."""
        if self.scope or self.provider == "other":
            return self.scope
        if self.provider == "google":
            return "" if self.refresh_token else GOOGLE_SCOPE
        if self.refresh_token:
            return f"{_MICROSOFT_PERMISSIONS[setting]} offline_access"
        return MICROSOFT_APPLICATION_SCOPE


def read_settings(environment: Mapping[str, str]) -> MailOAuth | None:
    """Return the settings, or None if OAuth is not used. Raises ValueError, which quotes no secret."""
    given = {name: environment.get(PREFIX + name, "").strip().strip("\"'") for name in _NAMES}
    if not any(given.values()):
        return None
    provider = given["OAUTH"].lower()
    if provider not in ("microsoft", "google", "other"):
        raise ValueError(f"{PREFIX}OAUTH must be microsoft, google or other.")
    found = MailOAuth(provider, _token_url(provider, given), given["SCOPE"], given["CLIENT_ID"])
    if given["KEY_FILE"]:
        if given["REFRESH_TOKEN"] or provider == "microsoft":
            raise ValueError(f"{PREFIX}KEY_FILE is for Google's service accounts, which need no refresh token.")
        return _with_key(found, Path(given["KEY_FILE"]))
    if provider == "google" and not given["REFRESH_TOKEN"]:
        raise ValueError(f"Google needs either {PREFIX}KEY_FILE or {PREFIX}REFRESH_TOKEN.")
    # A public client has a refresh token and no secret.
    for name in ["CLIENT_ID"] if given["REFRESH_TOKEN"] else ["CLIENT_ID", "CLIENT_SECRET"]:
        if not given[name]:
            raise ValueError(f"{PREFIX}OAUTH needs {PREFIX}{name} too.")
    return replace(found, client_secret=given["CLIENT_SECRET"], refresh_token=given["REFRESH_TOKEN"])


def _token_url(provider: str, given: Mapping[str, str]) -> str:
    if given["TOKEN_URL"] or provider == "other":
        if not _is_secure(given["TOKEN_URL"]):
            raise ValueError(f"{PREFIX}TOKEN_URL must be the https:// address at which the provider gives out tokens.")
        return given["TOKEN_URL"]
    if provider == "google":
        return GOOGLE_TOKENS
    if not re.fullmatch(r"\w[\w.-]*", given["TENANT"], re.ASCII):
        raise ValueError(f"{PREFIX}TENANT must be the “Directory (tenant) ID” that Microsoft Entra shows.")
    return MICROSOFT_TOKENS.format(tenant=given["TENANT"])


def _is_secure(address: str) -> bool:
    try:
        url = urlsplit(address)
        if not url.hostname or url.username or url.port == 0:
            return False
    except ValueError:
        return False
    return url.scheme == "https" or (url.scheme == "http" and is_loopback(url.hostname))


def _with_key(found: MailOAuth, path: Path) -> MailOAuth:
    try:
        key = json.loads(path.read_bytes())
        account = str(key["client_email"])
        return replace(found, client_id=account, private_key=str(key["private_key"]), key_id=key["private_key_id"])
    except OSError as error:  # the path is not repeated, since the key itself may have been put there
        raise ValueError(f"The file that {PREFIX}KEY_FILE names cannot be read ({error.strerror}).") from None
    except (ValueError, LookupError, TypeError):
        raise ValueError(f"{PREFIX}KEY_FILE must name the JSON key of a service account.") from None
