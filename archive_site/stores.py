"""The stores of WARC files, from the environment."""

from pathlib import Path
from typing import Any


def configured(folder: Path) -> dict[str, Any]:
    """Entries for Django's STORAGES."""
    return {"default": {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": {"location": folder}}}
