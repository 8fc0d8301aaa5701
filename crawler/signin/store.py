"""What outlasts one run of a capture: the session, encrypted, and the failure that forbids another try."""

import fcntl
import hashlib
import json
import secrets
import threading
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptography.fernet import Fernet, InvalidToken

from crawler.files import PARTIAL_SUFFIX
from crawler.signin.failures import Failure
from crawler.statuses import Cancelled

LOCK_RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Store:
    """A folder that every capture, patch and trial with one sign-in shares, in whatever process they run."""

    folder: Path
    key: bytes = field(repr=False)  # as Fernet takes it

    @classmethod
    def under_passphrase(cls, folder: Path, passphrase: str) -> "Store":
        """Return a store whose key is slow to derive, so that its files do not help to guess the passphrase."""
        salt = str(folder.resolve()).encode(errors="replace")
        key = hashlib.scrypt(passphrase.encode(errors="replace"), salt=salt, n=2**14, r=8, p=5, dklen=32)
        return cls(folder, urlsafe_b64encode(key))

    def load(self) -> dict[str, Any]:
        """Return the saved session, or nothing if there is none that this key opens."""
        try:
            return json.loads(Fernet(self.key).decrypt((self.folder / "session").read_bytes()))
        except (FileNotFoundError, InvalidToken):
            return {}

    def save(self, session: dict[str, Any]) -> None:
        self._write("session", Fernet(self.key).encrypt(json.dumps(session).encode()))

    def failure(self) -> Failure | None:
        try:
            return Failure((self.folder / "failure").read_text())
        except FileNotFoundError:
            return None
        except ValueError:  # cut short by a power cut
            return Failure.UNANSWERED

    def forbid_tries(self, failure: Failure) -> None:
        self._write("failure", failure.encode())

    def allow_tries(self) -> None:
        (self.folder / "failure").unlink(missing_ok=True)

    @contextmanager
    def alone(self, cancel: threading.Event) -> Iterator[None]:
        """Wait until nobody else is signing in, so that two captures do not each try a wrong password."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.folder / "turn.lock").open("w") as lock:
            while not cancel.is_set():
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                cancel.wait(LOCK_RETRY_SECONDS)
            if cancel.is_set():
                raise Cancelled
            yield

    def _write(self, name: str, content: bytes) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = self.folder / f"{secrets.token_hex(8)}{PARTIAL_SUFFIX}"  # others may be writing too
        partial.write_bytes(content)
        partial.replace(self.folder / name)
