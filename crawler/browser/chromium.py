"""Finding a browser on this machine."""

import os
import shutil
from importlib.util import find_spec

VARIABLE = "GLEANERY_CHROMIUM"
COUNT_VARIABLE = "GLEANERY_BROWSERS"
WIDTH, HEIGHT = 1280, 800  # of the window, and so of a screenshot
OWN_AGENT = "Chromium-itself"  # marks the requests that no page made
_NAMES = (
    "chromium-headless-shell",  # takes less than half the time
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def program() -> str | None:
    named = os.environ.get(VARIABLE)
    return next(filter(None, map(shutil.which, [named] if named else _NAMES)), None)


def max_browsers() -> int:
    """Return how many browsers one process may run at a time. Raises ValueError."""
    text = os.environ.get(COUNT_VARIABLE, "").strip() or "2"
    if not text.isdecimal():
        raise ValueError(f"{COUNT_VARIABLE}: “{text}” is not a whole number, such as 2.")
    return int(text)


def absence() -> str:
    """Return what is missing for pages to be rendered and how to get it, or "" if nothing is."""
    if not max_browsers():
        return f"Browsers are switched off. Set {COUNT_VARIABLE} to 1 or more."
    steps = []
    if not find_spec("playwright"):
        steps.append("Start Gleanery with “make run EXTRAS=browser”, or in its folder run: pip install '.[browser]'.")
    if not program():
        steps.append(
            f"Correct {VARIABLE}, which names no program."
            if os.environ.get(VARIABLE)
            else f"Install Chromium (on Debian: apt install chromium), or name its program in {VARIABLE}."
        )
    return " ".join(["No browser is installed.", *steps]) if steps else ""
