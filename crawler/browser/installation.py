"""Trying whether the installed browsers start, and downloading one."""

import os
import subprocess
import sys
import threading
from contextlib import suppress

from crawler.browser import chromium
from crawler.browser.process import Browser, BrowserError

VERSION_SECONDS = 60


def try_browsers() -> str:
    """Try the browsers in turn until one starts. Return `chromium.absence()`, which then knows of those that don't."""
    for path in chromium.programs() if chromium.max_browsers() else ():
        if _starts(path):
            break
    return chromium.absence()


def _starts(path: str) -> bool:
    try:
        asked = subprocess.run([path, "--version"], capture_output=True, timeout=VERSION_SECONDS)
    except subprocess.TimeoutExpired:
        return True  # the machine is busy, which says nothing about the browser
    except OSError as error:
        chromium.note_fault(path, str(error))
        return False
    if asked.returncode:
        chromium.note_fault(path, asked.stderr.decode(errors="replace"))
        return False
    chromium.forget_fault(path)
    if os.geteuid():  # only a whole start tries the sandbox, and root has none
        with suppress(BrowserError):  # it notes a lasting fault itself
            Browser(threading.Event(), program=path).end()
    return not chromium.fault_of(path)


def download() -> bool:
    """Have Playwright download its Chromium, showing its progress. Return whether it did."""
    command = [sys.executable, "-m", "playwright", "install", "chromium-headless-shell"]
    return subprocess.run(command, stdin=subprocess.DEVNULL).returncode == 0
