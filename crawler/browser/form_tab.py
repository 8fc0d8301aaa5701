"""The commands by which a capture signs in and carries its session. This runs in the driver's process."""

import asyncio
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Error, Locator

from crawler.browser.live_tab import LiveTab
from crawler.browser.tab import FIRST_WAIT, FRAME_SECONDS, MAX_FRAMES, QUIET

ACTION_MILLISECONDS = 20_000

_CONTROLS = "input, select, textarea, button, [role=button]"
_SCRIPT = (Path(__file__).with_name("scripts") / "forms.js").read_text(encoding="utf-8")


def _tool(name: str) -> str:
    return f"(...given) => {{ {_SCRIPT}\nreturn {name}(...given); }}"


class FormTab(LiveTab):
    def __init__(self, browser: Browser) -> None:
        super().__init__(browser)
        self._fields: list[Locator] = []  # of the latest screen
        self._carried: tuple[Any, Any] = (None, None)

    async def carry(self, cookies: list[Any], storage: dict[str, Any]) -> None:
        """Give the window a session's cookies, and what its sign-in left in each origin's storage."""
        context = self._page.context
        for cookie in cookies:
            with suppress(Error):  # one that Chromium will not take
                await context.add_cookies([cookie])
        if storage and self._carried != (context, storage):
            self._carried = (context, storage)
            await context.add_init_script(f"({_tool('fillStorage')})({json.dumps(storage)})")

    async def go(self, url: str, seconds: float) -> None:
        """Load a page, which is free to lead on to others."""
        with suppress(Error):  # the page went elsewhere at once
            await self._go(url)
        self._frame = self._page.main_frame
        await self._arrive(seconds)

    async def screen(self, widgets: str) -> list[dict[str, Any]]:
        """Return the fields, links and text of the page, and then of its frames."""
        self._fields = []
        reports = []
        for frame in self._page.frames[:MAX_FRAMES]:
            controls = frame.locator(_CONTROLS)
            with suppress(Error, TimeoutError):
                reading = controls.evaluate_all(_tool("readScreen"), [widgets, len(self._fields)])
                report = await asyncio.wait_for(reading, None if frame is self._frame else FRAME_SECONDS)
                self._fields += [controls.nth(number) for number in range(len(report["fields"]))]
                reports.append(report | {"url": frame.url})
        return reports

    async def send(self, values: list[tuple[int, str]], button: int | None, seconds: float) -> None:
        """Type into fields of the latest screen. Then press the button or, without one, Enter."""
        with suppress(Error):  # whose text would quote what was typed; the next screen shows what came of it
            for place, text in values:
                await self._fields[place].fill("", timeout=ACTION_MILLISECONDS)
                await self._fields[place].press_sequentially(text, timeout=ACTION_MILLISECONDS)
            if button is None:
                await self._fields[values[-1][0]].press("Enter", timeout=ACTION_MILLISECONDS)
            else:
                await self._fields[button].evaluate(_tool("pressWhenReady"), timeout=ACTION_MILLISECONDS)
        await self._arrive(seconds)

    async def storage(self) -> dict[str, Any]:
        with suppress(Error):  # a sandboxed page has none
            return dict(await self._page.evaluate(_tool("readStorage")))
        return {}

    async def blank_out(self, secret: str) -> None:
        """Take a secret off the screen, wherever a script has put it."""
        for frame in self._page.frames[:MAX_FRAMES]:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(frame.locator("body, body *").evaluate_all(_tool("blankOut"), secret), 10)

    async def _arrive(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for _try in range(3):
            await asyncio.sleep(QUIET)
            with suppress(Error):  # one page is giving way to the next
                await self._settle(deadline, FIRST_WAIT)
                return
