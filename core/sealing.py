"""Secrets that the archive must use again, encrypted for the database. Each purpose has its own key."""

import json
from base64 import urlsafe_b64encode
from typing import Any

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def key_for(purpose: str) -> bytes:
    """Return a key as Fernet takes it, derived from the archive's secret key."""
    return urlsafe_b64encode(salted_hmac(purpose, "", algorithm="sha256").digest())


def seal(purpose: str, value: Any) -> str:
    """Encrypt anything that JSON can hold."""
    return Fernet(key_for(purpose)).encrypt(json.dumps(value).encode()).decode()


def unseal(purpose: str, sealed: str) -> Any:
    """Return what was sealed. Raises InvalidToken if the text is empty, or the secret key has changed."""
    return json.loads(Fernet(key_for(purpose)).decrypt(sealed))
