"""Finding a browser on this machine, and saying what to do if there is none that starts."""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

VARIABLE = "GLEANERY_CHROMIUM"
COUNT_VARIABLE = "GLEANERY_BROWSERS"
WIDTH, HEIGHT = 1280, 800  # of the window, and so of a screenshot
OWN_AGENT = "Chromium-itself"  # marks the requests that no page made
FAULT_SECONDS = 120  # after which a browser that could not start is tried again

_ON_PATH = (
    "chromium-headless-shell",  # takes less than half the time
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
    *("microsoft-edge", "microsoft-edge-stable"),
)
_MAC_APPLICATIONS = ("Chromium", "Google Chrome", "Microsoft Edge")
_ELSEWHERE = (
    *("/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/snap/bin/chromium"),
    *(f"{home}/Applications/{name}.app/Contents/MacOS/{name}" for home in ("", "~") for name in _MAC_APPLICATIONS),
)
_IN_CACHE = (
    "chromium_headless_shell-*/*/chrome-headless-shell",
    "chromium_headless_shell-*/*/headless_shell",
    "chromium-*/*/chrome",
    "chromium-*/*/*.app/Contents/MacOS/*",
)
_MISSING_LIBRARY = re.compile(r"error while loading shared libraries: ([^\s:]+)")
_NO_SANDBOX = re.compile(r"sandboxing failed|no usable sandbox|SUID sandbox helper", re.IGNORECASE)

Faults = dict[str, tuple[float, str]]  # for each program that could not start: when that was, and what to do
_faults: Faults = {}


def programs() -> Iterator[str]:
    """Yield the browsers that are installed, the best first."""
    named = os.environ.get(VARIABLE)
    for name in [named] if named else [*_ON_PATH, *_ELSEWHERE]:
        if found := shutil.which(os.path.expanduser(name)):
            yield found
    if not named:
        yield from downloaded()


def downloaded() -> Iterator[str]:
    """Yield the browsers that Playwright has downloaded, the newest of each kind first."""
    cache = _playwright_cache()
    for pattern in _IN_CACHE:
        for path in sorted(cache.glob(pattern), reverse=True):
            if (cache / path.relative_to(cache).parts[0] / "INSTALLATION_COMPLETE").exists():
                yield str(path)


def _playwright_cache() -> Path:
    if named := os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        return Path(named).absolute()
    usual = "~/Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(usual), "ms-playwright")


def program() -> str | None:
    """Return the best browser that is not known to fail."""
    return next((each for each in programs() if not fault_of(each)), None)


def fault_of(path: str) -> str:
    """Return why a program could not start just now, and what to do about it."""
    at, fault = _faults.get(path, (0.0, ""))
    return fault if time.monotonic() - at < FAULT_SECONDS else ""


def note_fault(path: str, output: str) -> str:
    """Record that a program did not start, so that the next best is used. Return why, and what to do about it."""
    if library := _MISSING_LIBRARY.search(output):
        cause = (
            f"it needs {library[1]}. Install Chromium from your system's packages (on Debian: apt install chromium), "
            f"or run: sudo {sys.executable} -m playwright install-deps chromium"
        )
    elif _NO_SANDBOX.search(output):
        cause = (
            "this system forbids its sandbox, as Ubuntu 23.10 and later and Docker do by default. On Ubuntu, install "
            "Google Chrome's own package. For other ways, see “Installing a browser” in docs/browser.md."
        )
    else:
        said = " ".join(output.split())[:200] or "nothing"
        cause = f"it said “{said}”. Install it again, or name another in {VARIABLE}."
    fault = f"The browser at {path} cannot start: {cause}"
    _faults[path] = time.monotonic(), fault
    return fault


def is_lasting(output: str) -> bool:
    """Return whether a failed start's cause lies in how the machine is set up, and not in how busy it is."""
    return bool(_MISSING_LIBRARY.search(output) or _NO_SANDBOX.search(output))


def forget_fault(path: str) -> None:
    _faults.pop(path, None)


def known_faults() -> Faults:
    return _faults.copy()


def adopt_faults(faults: Faults) -> None:
    """Take over what the process that starts the browsers knows of them."""
    global _faults
    _faults = faults


def max_browsers() -> int:
    """Return how many browsers the captures may use at a time. Raises ValueError."""
    text = os.environ.get(COUNT_VARIABLE, "").strip() or "2"
    if not text.isdecimal():
        raise ValueError(f"{COUNT_VARIABLE}: “{text}” is not a whole number, such as 2.")
    return int(text)


def absence() -> str:
    """Return what is missing for pages to be rendered and how to get it, or "" if nothing is."""
    if not max_browsers():
        return f"Browsers are switched off. Set {COUNT_VARIABLE} to 1 or more."
    if not find_spec("playwright"):
        return (
            "Playwright, which drives the browser, is missing. Run “make run”, or in Gleanery's folder: pip install ."
        )
    if program():
        return ""
    if faults := [fault_of(each) for each in programs()]:
        return faults[0]
    if os.environ.get(VARIABLE):
        return f"No browser is installed. Correct {VARIABLE}, which names no program."
    return (
        "No browser is installed. Run “gleanery install_browser”, or install Chrome, Edge or Chromium "
        f"(on Debian: apt install chromium). If you have one in an unusual place, name its program in {VARIABLE}."
    )
