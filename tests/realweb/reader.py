"""Taking a visit's steps in Chromium, on the live site or in replay."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Error, FrameLocator, Page

from tests.realweb.site import Step

REPLAY_FRAME = "iframe[name=___wb_replay_top_frame]"
HAS_LOADED = "picture => (picture.scrollIntoView(), picture.naturalWidth > 0)"
PLAYS_TO_THE_END = """film => {
    if (film.duration > 10 && film.currentTime > film.duration - 3) return true;
    film.muted = true; film.playbackRate = 16; film.play().catch(() => {}) }"""

Place = Page | FrameLocator


@dataclass
class Reader:
    browser: Browser
    wait: float  # seconds for each step
    url: str  # of the site
    replay: str = ""  # what comes before that address in the archive

    def visit(self, steps: list[Step], screenshot: Path, until: Callable[[], bool] = lambda: True) -> str:
        """Take the steps with no cookies or cache, and stay until `until` holds. Return the step that failed, or ""."""
        if steps[0][0] != "open":
            steps = [("open", ""), *steps]
        with contextlib.closing(self.browser.new_context(viewport={"width": 1300, "height": 900})) as context:
            context.set_default_timeout(self.wait * 1000)
            tab = context.new_page()
            place = self._top(tab)
            for step in steps:
                try:
                    place = self._take(step, tab, place)
                except Error:
                    with contextlib.suppress(Error):
                        tab.screenshot(path=screenshot)
                    return " ".join(step)
            with contextlib.suppress(Error):
                _until(until, self.wait)
        return ""

    def _top(self, tab: Page) -> Place:
        return tab.frame_locator(REPLAY_FRAME) if self.replay else tab

    def _take(self, step: Step, tab: Page, place: Place) -> Place:
        """Take one step, and return the place for the next."""
        match step:
            case ("open", path):
                tab.goto(self.replay + self.url + path, timeout=self.wait * 3000)
                _until(lambda: _is_there(place), self.wait * 3)
                tab.wait_for_timeout(self.wait * 100)  # lets scripts attach their handlers
            case ("click", selector):
                place.locator(selector).first.click()
            case ("type", selector, text):
                place.locator(selector).fill(text)
            case ("choose", selector, value):
                place.locator(selector).select_option(value)
            case ("scroll",):
                place.locator("body").evaluate("body => body.ownerDocument.scrollingElement.scrollTop = 1e6")
            case ("inside", selector):
                return place.frame_locator(selector)
            case ("outside",):
                return self._top(tab)
            case ("see", text):
                place.get_by_text(text).first.wait_for()
            case ("picture", selector):
                _until(lambda: place.locator(selector).first.evaluate(HAS_LOADED), self.wait)
            case ("play", selector):
                _until(lambda: place.locator(selector).first.evaluate(PLAYS_TO_THE_END), self.wait * 3)
            case ("true", expression):
                _until(lambda: place.locator("body").evaluate(f"() => {expression}"), self.wait)
            case _:
                raise ValueError(f"{step} is not a step.")
        return place


def _is_there(place: Place) -> bool:
    """Return whether the page has come. Until then, the replay frame holds an empty one."""
    with contextlib.suppress(Error):
        return place.locator("body").evaluate("() => document.URL != 'about:blank' && document.readyState != 'loading'")
    return False


def _until(holds: Callable[[], object], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise Error("timed out")
        time.sleep(0.25)
