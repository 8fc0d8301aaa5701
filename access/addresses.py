"""Addresses on the replay host."""

from datetime import UTC, datetime

from django.conf import settings

from acquisition.models import Capture

_EARLIEST = "00000101000000"


def timestamp(at: datetime) -> str:
    return at.astimezone(UTC).strftime("%Y%m%d%H%M%S")


def parse_timestamp(digits: str) -> datetime:
    """Up to 14 digits; a shorter one means the start of its year, month or day. Raises ValueError."""
    return datetime.strptime(digits + _EARLIEST[len(digits) :], "%Y%m%d%H%M%S").replace(tzinfo=UTC)


def replay_path(at: datetime, url: str, modifier: str = "") -> str:
    return f"/web/{timestamp(at)}{modifier}/{url}"


def entry_path(capture: Capture) -> str:
    return replay_path(capture.captured_at or capture.requested_at, capture.entry_url)


def replay_url(capture: Capture) -> str:
    return settings.REPLAY_URL + entry_path(capture)


def calendar_url(url: str) -> str:
    return f"{settings.REPLAY_URL}/web/*/{url}"
