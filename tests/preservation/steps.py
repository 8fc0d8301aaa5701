"""Steps that the tests of stores and erasures share."""

import gzip
import io
from contextlib import suppress

from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command


def verify(*arguments):
    """What it printed, and whether it ended with an error."""
    out = io.StringIO()
    try:
        call_command("verify", *arguments, stdout=out)
    except CommandError as error:
        return f"{out.getvalue()}{error}", True
    return out.getvalue(), False


def read(storage, name):
    with storage.open(name) as file:
        return file.read()


def flip(storage, name, offset=40):
    content = bytearray(read(storage, name))
    content[offset] ^= 1
    storage.save(name, ContentFile(bytes(content)))
    return bytes(content)


def files_holding(text, *folders):
    found = []
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        content = path.read_bytes()
        with suppress(OSError, EOFError):
            content = gzip.decompress(content)
        if text in content:
            found.append(path)
    return found
