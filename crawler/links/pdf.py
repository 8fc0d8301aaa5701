"""Links in PDF files. PDFium can crash or hang, so it runs in a short-lived process: this file, as a script."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO

MAX_SECONDS = 20
MAX_MEMORY = 1 << 30
_readers = threading.Semaphore(2)  # for the whole process, however many captures it runs


def references(file: IO[bytes], check_cancelled: Callable[[], None]) -> list[str] | None:
    """None if the file cannot be read."""
    if not _may_have_links(file):
        return []
    while not _readers.acquire(timeout=1):
        check_cancelled()
    try:
        return _ask_reader(file, check_cancelled)
    finally:
        _readers.release()


def _may_have_links(file: IO[bytes]) -> bool:
    """A link is either in plain sight or in a compressed stream of objects."""
    file.seek(0)
    window = b""
    while block := file.read(1 << 20):
        window = window[-8:] + block
        if b"/URI" in window or b"/ObjStm" in window:
            return True
    return False


def _ask_reader(file: IO[bytes], check_cancelled: Callable[[], None]) -> list[str] | None:
    file.fileno()  # moves a spooled file to disk
    file.flush()
    deadline = time.monotonic() + MAX_SECONDS
    command = [sys.executable, "-P", __file__]
    with subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:
        try:
            while time.monotonic() < deadline:
                try:
                    output = reader.communicate(timeout=1)[0]
                    return json.loads(output) if reader.returncode == 0 else None
                except subprocess.TimeoutExpired:
                    check_cancelled()
            return None
        finally:
            reader.kill()


def _read(file: IO[bytes]) -> Iterator[str]:
    import ctypes

    import pypdfium2
    from pypdfium2 import raw

    document = pypdfium2.PdfDocument(file)
    address = ctypes.create_string_buffer(8000)
    for page in document:
        position, link = ctypes.c_int(0), raw.FPDF_LINK()
        while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
            if 1 < raw.FPDFAction_GetURIPath(document, raw.FPDFLink_GetAction(link), address, 8000) <= 8000:
                yield address.value.decode("utf-8", "replace")
        page.close()


if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))  # holds even if the crawler is killed
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    print(json.dumps(list(dict.fromkeys(_read(sys.stdin.buffer)))))
