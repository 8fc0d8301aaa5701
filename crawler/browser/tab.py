"""A page in Chromium: loading it, waiting for it to settle, and reading it. This runs in the driver's process."""

import asyncio
import time
from base64 import b64encode
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserContext, CDPSession, Error, Frame, Page, Request

from crawler.browser.chromium import HEIGHT, WIDTH

QUIET = 0.2  # seconds without a request or a change, after which a page has settled
FIRST_WAIT, LATER_WAIT = 3.2, 0.8  # for timers and animations, once the network is quiet
LONGEST_SETTLING = 15  # also the age at which a request is taken for one that never ends
POLLING = 3  # requests for one URL, after which more of them do not hold the page up
MAX_SCREENS = 100
MAX_FRAMES = 10

_SCRIPT = Path(__file__).with_name("page.js").read_text(encoding="utf-8")


class Tab:
    """Its public methods are the driver's commands. They take and return what JSON can hold."""

    _page: Page
    _frame: Frame

    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._context: BrowserContext | None = None
        self._is_kept_in_place = self._may_move = False
        self._pending: dict[Request, float] = {}
        self._asked: Counter[str] = Counter()
        self._busy_at = 0.0
        self._departures: list[str] = []

    async def open(self, proxy: str, user_agent: str, cookies: list[Any], service_workers: bool) -> None:
        """Open a window as a new visitor, who can reach nothing but the proxy."""
        if self._context:
            await self._context.close()
        self._is_kept_in_place = False
        self._context = await self._browser.new_context(
            proxy={"server": proxy, "bypass": "<-loopback>"},
            user_agent=user_agent,
            viewport={"width": WIDTH, "height": HEIGHT},
            ignore_https_errors=True,  # the certificate is the proxy's; the fetcher checks the site's
            service_workers="allow" if service_workers else "block",
            accept_downloads=False,
            reduced_motion="reduce",
        )
        with suppress(Error):  # one that Chromium will not take back
            await self._context.add_cookies(cookies)
        await self._context.add_init_script(_SCRIPT)
        self._page = await self._context.new_page()
        self._page.set_default_timeout(0)  # the caller keeps the time
        self._page.on("popup", lambda popup: popup.close())
        self._page.on("request", self._begun)
        self._page.on("requestfinished", self._ended)
        self._page.on("requestfailed", self._ended)

    async def leave(self) -> list[Any]:
        """End the page's scripts, and return the cookies."""
        if self._page.url != "about:blank":
            await self._page.goto("about:blank", wait_until="commit")
        return list(await self._page.context.cookies())

    async def load(self, url: str) -> None:
        """Load a page and keep it at this address. `read` reports where it tried to go."""
        if not self._is_kept_in_place:
            session = await self._page.context.new_cdp_session(self._page)
            top = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
            session.on("Fetch.requestPaused", lambda event: self._keep_in_place(session, event, top))
            await session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
        self._is_kept_in_place = self._may_move = True
        self._departures = []
        await self._go(url)

    async def load_framed(self, url: str, selector: str) -> None:
        """Load a page, and give the whole window to the frame that it fills."""
        await self._go(url)
        element = await self._page.wait_for_selector(f"{selector}[src]")
        assert element
        await element.evaluate(
            "frame => frame.style = 'position: fixed; inset: 0; width: 100%; height: 100%; border: 0; "
            "background: white; z-index: 9; display: block'"
        )
        frame = await element.content_frame()
        assert frame
        await frame.wait_for_url(lambda address: address.startswith("http"), wait_until="commit")
        self._frame = frame

    async def explore(self, seconds: float) -> None:
        """Let the page settle, scroll until it brings no more or the time is up, and return to the top."""
        deadline = time.monotonic() + seconds
        await self._settle(deadline, FIRST_WAIT)
        screens = 0
        while screens < MAX_SCREENS and time.monotonic() < deadline:
            if not (taken := await self._use("scrollDown", 10)):
                break
            screens += taken
            if taken < 10:
                await self._settle(deadline, LATER_WAIT)
        if screens:
            await self._settle(deadline, QUIET)
            await self._use("scrollBack")

    async def read(self) -> list[dict[str, Any]]:
        """Return what the page shows, and then what its frames show."""
        page = await self._use("read")
        page["departures"], self._departures = self._departures, []
        views = [page]
        for frame in self._frame.child_frames[:MAX_FRAMES]:
            with suppress(Error, TimeoutError):  # one that has gone, or never loaded
                views.append(await asyncio.wait_for(_use(frame, "read"), 2))
        return views

    async def picture(self) -> str:
        return b64encode(await self._page.screenshot(type="jpeg", quality=80, animations="disabled")).decode()

    async def click(self, url: str) -> bool:
        return bool(await self._use("click", url))

    async def back(self, seconds: float) -> None:
        await self._use("back")
        await self._settle(time.monotonic() + seconds, LATER_WAIT)

    async def _go(self, url: str) -> None:
        self._pending.clear()
        self._asked.clear()
        await self._page.goto(url, wait_until="commit")
        self._frame = self._page.main_frame

    async def _keep_in_place(self, session: CDPSession, event: dict[str, Any], top: str) -> None:
        with suppress(Error):
            if event["frameId"] != top or self._may_move:
                self._may_move &= event["frameId"] != top
                await session.send("Fetch.continueRequest", {"requestId": event["requestId"]})
            else:
                self._departures = [*self._departures[:100], event["request"]["url"]]
                await session.send("Fetch.fulfillRequest", {"requestId": event["requestId"], "responseCode": 204})

    async def _settle(self, deadline: float, wait: float) -> None:
        self._busy_at = time.monotonic()
        deadline = min(deadline, self._busy_at + LONGEST_SETTLING)
        while time.monotonic() < deadline:
            await asyncio.sleep(QUIET / 2)
            asked_at = time.monotonic()  # a busy page answers late, and its silence until then says nothing
            if any(asked_at - began < LONGEST_SETTLING for began in self._pending.values()):
                continue
            page = await self._use("activity")
            is_still = page["loaded"] and not page["timers"] and page["still"] >= QUIET
            if asked_at - self._busy_at >= (QUIET if is_still else wait):
                return

    async def _use(self, tool: str, argument: Any = None) -> Any:
        for _try in range(3):
            with suppress(Error):  # a replayed page may be on its way to another
                return await _use(self._frame, tool, argument)
            await asyncio.sleep(QUIET)
        return await _use(self._frame, tool, argument)

    def _begun(self, request: Request) -> None:
        self._asked[request.url] += 1
        if self._asked[request.url] <= POLLING and request.resource_type not in ("media", "eventsource", "ping"):
            self._pending[request] = self._busy_at = time.monotonic()

    def _ended(self, request: Request) -> None:
        if self._pending.pop(request, None):
            self._busy_at = time.monotonic()


async def _use(frame: Frame, tool: str, argument: Any = None) -> Any:
    return await frame.evaluate(
        "([tool, argument]) => window[Symbol.for('gleanery')][tool](argument)", [tool, argument]
    )
