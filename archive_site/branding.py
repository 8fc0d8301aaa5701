"""The institution's name and logo."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import FileResponse, Http404, HttpRequest


def context(request: HttpRequest) -> dict[str, Any]:
    return {"institution": settings.INSTITUTION, "has_logo": bool(settings.LOGO), "app_url": settings.APP_URL}


@login_not_required
def logo(request: HttpRequest) -> FileResponse:
    path = Path(settings.LOGO)
    if not path.is_file():
        raise Http404
    return FileResponse(path.open("rb"), headers={"Cache-Control": "max-age=3600"})
