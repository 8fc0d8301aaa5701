"""Trying whether the installed browsers start, and downloading one."""

import os
import subprocess
import sys
import threading
from contextlib import suppress

from crawler.browser import chromium
from crawler.browser.process import Browser, BrowserError
from crawler.http.outbound_proxy import OutboundProxy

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


def download(proxy: OutboundProxy | None) -> bool:
    """Have Playwright download its Chromium, showing its progress. Return whether it did."""
    command = [sys.executable, "-m", "playwright", "install", "chromium-headless-shell"]
    environment = dict(os.environ)
    if proxy:
        # Not http_proxy: Playwright would pass the password on to a plain mirror.
        environment["https_proxy"] = environment["HTTPS_PROXY"] = proxy.url
        environment["no_proxy"] = environment["NO_PROXY"] = proxy.exceptions.as_no_proxy()
    return subprocess.run(command, stdin=subprocess.DEVNULL, env=environment).returncode == 0
