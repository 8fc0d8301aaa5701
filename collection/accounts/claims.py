"""What an ID token says about a person. Entra ID, Google and Keycloak each say it differently."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from collection.accounts.provider_settings import ProviderSettings
from collection.models.sign_on import MAX_NAME_LENGTH

GOOGLE = "https://accounts.google.com"
MAX_GROUPS = 5000


@dataclass(frozen=True)
class Claims:
    issuer: str
    subject: str
    name: str
    username: str
    email: str
    is_email_verified: bool
    groups: list[str]  # with "@example.edu" for a verified address in that domain
    has_too_many_groups: bool  # so the token names none

    def __str__(self) -> str:
        return self.email or self.username or self.name or self.subject


def read_claims(token: Mapping[str, Any], provider: ProviderSettings) -> Claims:
    email = _address(token.get("email"))
    is_verified = bool(email) and _is_verified(email, token, provider)
    # A group that is named like a domain must not pass for one.
    groups = {group_key(name) for name in _names_at(token, provider.groups_claim)}
    groups = {name for name in groups if name and not name.startswith("@")}
    has_too_many = len(groups) > MAX_GROUPS or _is_overage(token, provider.groups_claim)
    if has_too_many:
        groups = set()
    if is_verified:
        groups.add(group_key(email[email.rindex("@") :]))
    return Claims(
        issuer=provider.issuer,
        subject=token["sub"],
        name=_text(token.get("name")),
        username=_text(token.get("preferred_username")),
        email=email,
        is_email_verified=is_verified,
        groups=sorted(groups),
        has_too_many_groups=has_too_many,
    )


def group_key(name: str) -> str:
    """Return the form in which groups are compared. Keycloak may put a slash in front."""
    return name.strip().removeprefix("/").lower()


def is_storable(value: Any) -> bool:
    return isinstance(value, str) and len(value) <= MAX_NAME_LENGTH and value.isprintable()


def _is_verified(email: str, token: Mapping[str, Any], provider: ProviderSettings) -> bool:
    # Anyone can open a private Google account with a work address, and keep it after leaving.
    if provider.issuer == GOOGLE and not token.get("hd") and not email.lower().endswith("@gmail.com"):
        return False
    # Entra ID sends no email_verified. On request, it says whether the address's domain is the tenant's own.
    return _is_true(token.get("email_verified", token.get("xms_edov")))


def _is_overage(token: Mapping[str, Any], claim: str) -> bool:
    """Return whether Entra ID has left the groups out, as it does for someone in over 200."""
    return claim == "groups" and (_is_true(token.get("hasgroups")) or bool(_names_at(token, "_claim_names.groups")))


def _names_at(token: Mapping[str, Any], claim: str) -> list[str]:
    """Return a claim's values. A name such as realm_access.roles leads into another claim."""
    found: Any = token
    for part in [claim] if claim in token else claim.split("."):
        found = found.get(part) if isinstance(found, Mapping) else None
    return [name for name in (found if isinstance(found, list) else [found]) if is_storable(name)]


def _address(value: Any) -> str:
    address = _text(value)
    try:
        validate_email(address)
    except ValidationError:
        return ""
    return address if len(address) <= 254 else ""


def _text(value: Any) -> str:
    text = " ".join(value.split()) if isinstance(value, str) else ""
    return text if is_storable(text) else ""


def _is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "1")
