"""Files that come by the browser or the API."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from django.utils.translation import gettext as _

from acquisition.imports.intake import receive
from acquisition.models import WarcImport
from acquisition.tasks import run_imports
from collection.models import Collection
from collection.timeline import Actor
from core.jobs import enqueue_on_commit


def limit_in_gb() -> str:
    return f"{settings.MAX_WARC_UPLOAD_BYTES / 10**9:g}"


def check_size(request: HttpRequest) -> None:
    """Reject an upload that is too large. Call this before anything reads the request's body."""
    length = request.META.get("CONTENT_LENGTH", "")
    if str(length).isdecimal() and int(length) > settings.MAX_WARC_UPLOAD_BYTES:
        message = _(
            "An upload may hold at most %(limit)s GB. Send fewer files at a time, or ask your administrator to "
            "import them on the server with `gleanery import_warcs`."
        )
        raise ValidationError(message % {"limit": limit_in_gb()})


def upload(
    collection: Collection, file: UploadedFile, actor: Actor, *, holds_captures: bool = False
) -> tuple[WarcImport, bool]:
    """Store a file as `receive` does, and have a worker import it."""
    received = receive(collection, file, file.name or "", actor, holds_captures=holds_captures)
    enqueue_on_commit(run_imports)
    return received
