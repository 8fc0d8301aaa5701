"""The data folder and the two origins, which must be known before Django starts."""

import errno
import os
import secrets
import tempfile
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from urllib.parse import urlsplit

from core.disk_reserve import keep_reserve

DEFAULT_PORT = 8000


class SetupError(Exception):
    """The installation cannot run as it is set up. The message says what to change."""


def data_folder() -> Path:
    return Path(os.environ.get("GLEANERY_DATA") or "gleanery-data").expanduser().resolve()


def prepare_data_folder() -> None:
    """Make the folder and its secret key, unless they are there."""
    folder = data_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        keep_reserve(folder)
        for name in ("captures", "broker"):
            (folder / name).mkdir(exist_ok=True)
        # Written apart and then linked, so that two first starts agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            if not (folder / "secret-key").exists():
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                os.link(draft.name, folder / "secret-key")
    except OSError as error:
        if not (error.errno in (errno.EEXIST, errno.ENOSPC, errno.EDQUOT) and (folder / "secret-key").is_file()):
            raise SetupError(
                f"Gleanery cannot write to its data folder, {folder} ({error.strerror}). "
                "Change that folder's permissions, or set GLEANERY_DATA to a folder that you can write to."
            ) from None


def secret_key() -> str:
    return os.environ.get("GLEANERY_SECRET_KEY") or _stored("secret-key")


def remember_port(port: int) -> None:
    """Store the port that is served, so that workers and later commands write links to it."""
    if _stored("port") != str(port):  # the disk may be full
        (data_folder() / "port").write_text(str(port))


def origins() -> tuple[str, str]:
    """Return the origins of the application and of replay."""
    port = _stored("port") or DEFAULT_PORT
    application = _origin("GLEANERY_URL", f"http://localhost:{port}")
    replay = _origin("GLEANERY_REPLAY_URL", f"http://127.0.0.1:{port}")
    if urlsplit(application).hostname == urlsplit(replay).hostname:
        raise SetupError(
            "GLEANERY_URL and GLEANERY_REPLAY_URL must name different hosts, or archived scripts could act as "
            "your staff. Give replay a host name of its own."
        )
    return application, replay


def networks(variable: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(text, strict=False) for text in os.environ.get(variable, "").replace(",", " ").split()]
    except ValueError as error:
        raise SetupError(f"{variable}: {error}. List networks such as 192.0.2.0/24, with commas between.") from None


def _origin(variable: str, default: str) -> str:
    parts = urlsplit(os.environ.get(variable) or default)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        raise SetupError(f"{variable} must be a scheme and a host with no path, such as https://archive.example.org.")
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _stored(name: str) -> str:
    try:
        return (data_folder() / name).read_text().strip()
    except FileNotFoundError:
        return ""
