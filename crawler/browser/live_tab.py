"""The commands by which a capture works a page's controls. This runs in the driver's process."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, Error, Frame

from crawler.browser.tab import LATER_WAIT, LONGEST_SETTLING, QUIET, TICK, Tab, use

HANG_SECONDS = 10
CALM = 0.05  # seconds without a change, after which a press has had its effect
SLOW_CALM = 0.6  # the same for a map or a player, whose work may show in no element


class LiveTab(Tab):
    def __init__(self, browser: Browser) -> None:
        super().__init__(browser)
        self._frames: dict[str, Frame] = {}  # by a name that outlasts a reload
        self._controls: dict[Frame, Any] = {}
        self._saved: tuple[list[Any], Any] = ([], None)
        self._extent = (0, 0)
        self._is_restless = False  # the page changes all the time, so waiting for calm is no use

    async def controls(self, always: bool) -> list[dict[str, Any]] | None:
        """Return the controls of the page and of each frame; or, unless `always`, None if nothing has changed."""
        found = await self._use_everywhere("controls", always)
        if all(controls is None for controls in found.values()) and found.keys() == self._controls.keys():
            return None
        self._controls = {frame: self._controls.get(frame) if new is None else new for frame, new in found.items()}
        self._extent = await self._measure()
        self._frames = {}
        counts: Counter[str] = Counter()
        for frame in found:
            address = "" if frame is self._frame else frame.url.partition("?")[0].partition("#")[0]
            counts[address] += 1
            self._frames[address and f"{address} {counts[address]}"] = frame
        return [{"frame": name, "controls": self._controls[frame]} for name, frame in self._frames.items()]

    async def news(self) -> list[dict[str, Any]]:
        """Return what has appeared in the page, and then in its frames, since they were last read."""
        return await self._report("news")

    async def press(self, frame: str, key: str, by_mouse: bool, is_slow: bool, seconds: float) -> str:
        """Press a control and wait for its effect. Return "gone", "hung", "idle", or what `finish` does."""
        self._begin()
        began = self._busy_at
        target = self._frames.get(frame)
        if not target:
            return "gone"
        try:
            if not (by_mouse and await self._click_by_mouse(target, key)):
                has_changed = await asyncio.wait_for(use(target, "press", key), min(HANG_SECONDS, seconds))
                if has_changed is None:
                    return "gone"
                is_idle = not (has_changed or is_slow) and self._busy_at == began
                if is_idle and not (await use(target, "activity"))["timers"]:
                    return "idle"
        except TimeoutError:
            await self._session.send("Runtime.terminateExecution")
            return "hung"
        except Error:  # the press has replaced its frame's document
            pass
        return await self.finish(seconds, SLOW_CALM if is_slow else CALM)

    async def finish(self, seconds: float, quiet: float = CALM) -> str:
        """Wait for the effect of a press, and scroll through what it added.

        Return "waiting" if a request is still open, "more" if scrolling brought still more, or else "done".
        """
        deadline = time.monotonic() + seconds
        if not await self._calm(deadline, quiet):
            return "waiting"
        height, unsighted = await self._measure()
        if height < self._extent[0] + 200 and unsighted <= self._extent[1]:
            return "done"
        return "more" if await self._scroll(deadline, 1) else "done"

    async def scroll_on(self, seconds: float) -> str:
        """Scroll until the page grows. Return what `finish` does."""
        self._begin()
        deadline = time.monotonic() + seconds
        has_more = await self._scroll(deadline, 1)
        if self._pending and time.monotonic() > deadline:
            return "waiting"
        return "more" if has_more else "done"

    async def escape(self, seconds: float) -> str:
        self._begin()
        await self._use_everywhere("beginRound")
        await self._page.keyboard.press("Escape")
        await self._calm(time.monotonic() + seconds)
        return "done"

    async def go_back(self, seconds: float) -> str:
        self._begin()
        await self._use("back")
        await self._calm(time.monotonic() + seconds)
        return "done"

    async def save(self) -> None:
        """Remember the cookies and storage, in which a press may leave a theme, a language or a filter."""
        storage = None
        with suppress(Error):  # a sandboxed page has none
            storage = await use(self._frame, "storage")
        self._saved = (list(await self._page.context.cookies()), storage)
        self._is_restless = False

    async def restore(self) -> None:
        cookies, storage = self._saved
        with suppress(Error):
            if await self._page.context.cookies() != cookies:
                await self._page.context.clear_cookies()
                await self._page.context.add_cookies(cookies)
            await use(self._frame, "restoreStorage", storage)

    async def reload(self, url: str, seconds: float) -> None:
        """Show the page as a reader first meets it."""
        deadline = time.monotonic() + seconds
        await self._page.goto("about:blank", wait_until="commit")  # or else a change of # alone would load nothing
        await self.load(url)
        with suppress(Error):
            await self._page.wait_for_load_state(timeout=seconds * 500)
        await self._calm(deadline, QUIET)

    def _begin(self) -> None:
        too_old = time.monotonic() - LONGEST_SETTLING
        self._endless |= {request.url.partition("?")[0] for request, at in self._pending.items() if at < too_old}
        self._pending.clear()
        self._asked.clear()

    async def _click_by_mouse(self, frame: Frame, key: str) -> bool:
        """Click with the real mouse, which some consent walls insist on. It fails if anything is in the way."""
        handle = await frame.evaluate_handle("key => window[Symbol.for('gleanery')].element(key)", key)
        element = handle.as_element()
        if not element:
            return False
        await use(frame, "beginRound")
        with suppress(Error):
            await element.click(timeout=1500, no_wait_after=True)
            return True
        return False

    async def _calm(self, deadline: float, quiet: float = CALM) -> bool:
        """Wait until no request is open and nothing changes, hurrying timers. Return False if a request stays open."""
        self._busy_at = time.monotonic()
        while time.monotonic() < deadline:
            await asyncio.sleep(TICK)
            silence = time.monotonic() - self._busy_at
            if self._pending or silence < quiet:
                continue
            pages = (await self._use_everywhere("activity")).values()
            if self._pending:
                continue
            if all(not (page["timers"] or page["animations"]) and page["calm"] >= CALM for page in pages):
                self._is_restless = False
                return True
            if silence > (QUIET if self._is_restless else LATER_WAIT):
                self._is_restless = True
                return True
            await self._use_everywhere("hurry")
        return not self._pending

    async def _measure(self) -> tuple[int, int]:
        extents = (await self._use_everywhere("extent")).values()
        return sum(extent["height"] for extent in extents), sum(extent["unsighted"] for extent in extents)
