"""The OpenID provider, as the environment describes it. This is read before Django starts."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

PREFIX = "GLEANERY_OIDC_"
WELL_KNOWN = "/.well-known/openid-configuration"

_REQUIRED = ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
_YES = ("1", "true", "yes", "on")
_NO = ("", "0", "false", "no", "off")


@dataclass(frozen=True)
class ProviderSettings:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name: str = ""
    groups_claim: str = "groups"
    more_scopes: tuple[str, ...] = ()
    is_only_way: bool = False

    @classmethod
    def from_environment(cls) -> "ProviderSettings | None":
        """Return the provider, if there is one. Raises ValueError, which names the variable."""
        only = _value("ONLY").lower()
        if only not in _YES + _NO:
            raise ValueError(f"{PREFIX}ONLY must be true or false.")
        missing = [PREFIX + name for name in _REQUIRED if not _value(name)]
        if len(missing) == len(_REQUIRED) and only in _NO:
            return None
        if missing:
            raise ValueError(f"Single sign-on also needs {' and '.join(missing)}.")
        issuer = _value("ISSUER").rstrip("/").removesuffix(WELL_KNOWN)
        if not is_secure(issuer):
            raise ValueError(f"{PREFIX}ISSUER must be an https address, such as https://accounts.google.com.")
        return cls(
            issuer=issuer,
            client_id=_value("CLIENT_ID"),
            client_secret=_value("CLIENT_SECRET"),
            name=_value("NAME"),
            groups_claim=_value("GROUPS_CLAIM") or "groups",
            more_scopes=tuple(_value("SCOPES").replace(",", " ").split()),
            is_only_way=only in _YES,
        )


def is_secure(url: str) -> bool:
    """Return whether nobody on the way can read what is sent to this address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_loopback = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return bool(parts.hostname) and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback))


def _value(name: str) -> str:
    return os.environ.get(PREFIX + name, "").strip()
