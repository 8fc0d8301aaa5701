"""The commands by which a capture takes a curator's steps. This runs in the driver's process."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import ElementHandle, Error, Frame

from crawler.browser.form_tab import FormTab
from crawler.browser.live_tab import HANG_SECONDS
from crawler.browser.tab import QUIET, use

MOUSE_MILLISECONDS = 1500


class StepTab(FormTab):
    _holder: Frame  # of what was last sought

    async def seek(self, step: dict[str, Any], least_rank: int, seconds: float) -> dict[str, Any]:
        """Look in every frame for what a step names, until it appears. Its rank is 0 if it does not."""
        deadline = time.monotonic() + seconds
        while True:
            found = await self._use_everywhere("seek", step)
            self._holder = max(found, key=lambda frame: (found[frame]["rank"], -found[frame].get("uses", 0)))
            best = found[self._holder]
            if best["rank"] >= least_rank or best.get("problem"):
                return dict(best)
            if time.monotonic() >= deadline:
                return {"rank": 0}
            await asyncio.sleep(2 * QUIET)

    async def use_sought(self, step: dict[str, Any], by_mouse: bool, seconds: float) -> str:
        """Press what `seek` found, or type into it. Return "no-option", "hung", or what `finish` does."""
        self._begin()
        self._extent = await self._measure()
        try:
            if not await asyncio.wait_for(self._work(step, by_mouse), min(HANG_SECONDS, seconds)):
                return "no-option"
        except TimeoutError:
            await self._session.send("Runtime.terminateExecution")
            return "hung"
        except Error:  # the step has replaced the element, or its frame's document
            pass
        return await self.finish(seconds, QUIET)

    async def linger(self, seconds: float) -> None:
        self._begin()
        await asyncio.sleep(seconds)

    async def cookies(self) -> list[Any]:
        return list(await self._page.context.cookies())

    async def _work(self, step: dict[str, Any], by_mouse: bool) -> bool:
        script = "number => window[Symbol.for('gleanery')].takeSought(number)"
        element = (await self._holder.evaluate_handle(script, step["number"])).as_element()
        assert element
        if step["text"]:
            return await self._type(element, step["text"], enters=step["action"] == "enter")
        if by_mouse:  # some gates insist on it. It fails if anything is in the way
            with suppress(Error):
                await element.click(timeout=MOUSE_MILLISECONDS, no_wait_after=True)
                return True
        await use(self._holder, "pressSought")
        return True

    async def _type(self, element: ElementHandle, text: str, *, enters: bool) -> bool:
        has_option = await use(self._holder, "chooseSought", text)
        if has_option is not None:
            return bool(has_option)
        if await element.get_attribute("type") in ("date", "month", "time", "range"):
            await element.fill(text)
        else:  # key by key, as a reader will in replay
            await element.fill("")
            await element.type(text)
        if enters:
            await self._page.keyboard.press("Enter")
        return True
