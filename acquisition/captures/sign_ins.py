"""Captures that sign in: marking them for staff alone, and following how signing in went."""

from contextlib import suppress
from pathlib import Path

from acquisition.models import Capture
from collection.sites.credentials import credentials_for, note_failure
from crawler.fetcher import Credentials
from crawler.outcome import read_outcome
from crawler.signin.credentials import SignIn

MARKS = {"signed_in": True, "staff_only": True}


def mark_if_signing_in(capture: Capture, credentials: Credentials | None) -> None:
    """Call this before the capture fetches anything, at each attempt: a sign-in may be entered during a pause."""
    if isinstance(credentials, SignIn) and not capture.signed_in:
        Capture.objects.filter(pk=capture.pk).update(**MARKS)
        vars(capture).update(MARKS)


def credentials_to_add_to(capture: Capture) -> Credentials | None:
    """Return the credentials for a patch. It signs in only if its capture did, or else readers would see the result."""
    credentials = credentials_for([capture.site_id]).get(capture.site_id)
    return None if isinstance(credentials, SignIn) and not capture.signed_in else credentials


def follow_outcome(capture: Capture, folder: Path) -> None:
    """Record any failure to sign in, given the folder of the capture or of one of its patches."""
    with suppress(OSError, ValueError):  # damage is for the indexer to report
        ended = read_outcome(folder) if capture.signed_in else None
        if ended:
            note_failure(capture.site_id, ended[0].sign_in)
