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
from crawler.browser.controls import CONSENT

QUIET = 0.2  # seconds without a request or a change, after which a page has settled
FIRST_WAIT, LATER_WAIT = 3.2, 0.8  # for timers and animations, once the network is quiet
LONGEST_SETTLING = 15  # also the age at which a request is taken for one that never ends
POLLING = 3  # requests for one URL, after which more of them do not hold the page up
TICK = 0.04
FIRST_LOADS = 3  # of a feed that grows as it is scrolled; the rest comes after the page has been read
MAX_FRAMES = 20
FRAME_SECONDS = 3

_FOLDER = Path(__file__).with_name("scripts")
_PARTS = ("watching", "reading", "scrolling", "controls", "pressing", "steps")
_SOURCE = "\n".join((_FOLDER / f"{name}.js").read_text(encoding="utf-8") for name in _PARTS)
_SCRIPT = f"(() => {{\nconst CONSENT = /{CONSENT.pattern}/i;\n{_SOURCE}\n}})();"


class Tab:
    """Its public methods are the driver's commands. They take and return what JSON can hold."""

    _page: Page
    _frame: Frame
    _session: CDPSession

    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._context: BrowserContext | None = None
        self._is_kept_in_place = self._may_move = False
        self._pending: dict[Request, float] = {}
        self._asked: Counter[str] = Counter()
        self._busy_at = 0.0
        self._departures: list[str] = []
        self._endless: set[str] = set()  # addresses at which the page waits for news, without their queries
        self._mute_frames: set[Frame] = set()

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
        self._page.on("close", lambda _page: self._pending.clear())
        self._page.on("crash", lambda _page: self._pending.clear())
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
            session = self._session = await self._page.context.new_cdp_session(self._page)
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

    async def explore(self, seconds: float) -> bool:
        """Let the page settle, scroll through it, and return to the top. Return whether there is more to scroll."""
        deadline = time.monotonic() + seconds
        await self._settle(deadline, FIRST_WAIT)
        has_more = await self._scroll(deadline, FIRST_LOADS)
        await self._use_everywhere("scrollBack")
        return has_more

    async def read(self) -> list[dict[str, Any]]:
        """Return what the page shows, and then what its frames show."""
        return await self._report("read")

    async def picture(self) -> str:
        """Return the first screen, without any consent wall, so that a capture and its replay can be compared."""
        for frame, is_wall in (await self._use_everywhere("hideWalls")).items():
            if is_wall and frame.parent_frame and frame is not self._frame:
                with suppress(Error):
                    await use(frame.parent_frame, "hideLayer", await frame.frame_element())
        return b64encode(await self._page.screenshot(type="jpeg", quality=80, animations="disabled")).decode()

    async def click(self, url: str, must_go: bool) -> bool:
        self._asked.clear()
        return bool(await self._use("click", [url, must_go]))

    async def back(self, seconds: float) -> None:
        await self._use("back")
        await self._settle(time.monotonic() + seconds, LATER_WAIT)

    async def _report(self, tool: str) -> list[dict[str, Any]]:
        reports = list((await self._use_everywhere(tool)).values())
        reports[0]["departures"] = self._departures
        self._departures = []
        return reports

    async def _scroll(self, deadline: float, loads: int) -> bool:
        """Scroll to the end, or until the page has grown `loads` times. Return whether there is more."""
        height = None
        while loads and time.monotonic() < deadline:
            height = height or await self._height()
            moves = (await self._use_everywhere("scrollDown")).values()
            if not any(move["hasMoved"] for move in moves):
                return False
            if self._pending or any(move["isHeard"] for move in moves):
                await self._settle(deadline, LATER_WAIT)
            before = height
            height = await self._height()
            loads -= height > before
        return True

    async def _height(self) -> int:
        return sum(extent["height"] for extent in (await self._use_everywhere("extent")).values())

    async def _go(self, url: str) -> None:
        self._pending.clear()
        self._asked.clear()
        self._endless.clear()
        self._mute_frames.clear()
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
            await asyncio.sleep(TICK)
            asked_at = time.monotonic()  # a busy page answers late, and its silence until then says nothing
            is_waiting = any(asked_at - began < LONGEST_SETTLING for began in self._pending.values())
            if is_waiting or asked_at - self._busy_at < QUIET:
                continue
            page = await self._use("activity")
            is_still = page["loaded"] and not page["timers"] and page["still"] >= QUIET
            if asked_at - self._busy_at >= (QUIET if is_still else wait):
                return
            if page["loaded"] and page["timers"] and not self._pending:
                await self._use("hurry")

    async def _use(self, tool: str, argument: Any = None) -> Any:
        for _try in range(3):
            with suppress(Error):  # a replayed page may be on its way to another
                return await use(self._frame, tool, argument)
            await asyncio.sleep(QUIET)
        return await use(self._frame, tool, argument)

    async def _use_everywhere(self, tool: str, argument: Any = None) -> dict[Frame, Any]:
        """Return a tool's result in the page, and then in each of its frames that answers."""
        frames = [frame for frame in _frames_in(self._frame) if frame.url and frame not in self._mute_frames]
        frames = frames[:MAX_FRAMES]
        results = {self._frame: await self._use(tool, argument)}
        calls = (asyncio.wait_for(use(frame, tool, argument), FRAME_SECONDS) for frame in frames)
        for frame, result in zip(frames, await asyncio.gather(*calls, return_exceptions=True), strict=True):
            if isinstance(result, TimeoutError):  # it hangs, or never loaded
                self._mute_frames.add(frame)
            elif not isinstance(result, BaseException):
                results[frame] = result
        return results

    def _begun(self, request: Request) -> None:
        self._asked[request.url] += 1
        is_polling = self._asked[request.url] > POLLING or request.url.partition("?")[0] in self._endless
        if not is_polling and request.resource_type not in ("media", "eventsource", "ping"):
            self._pending[request] = self._busy_at = time.monotonic()

    def _ended(self, request: Request) -> None:
        if self._pending.pop(request, None):
            self._busy_at = time.monotonic()


def _frames_in(parent: Frame) -> list[Frame]:
    children = [frame for frame in parent.child_frames if not frame.is_detached()]
    return children + [frame for child in children for frame in _frames_in(child)]


async def use(frame: Frame, tool: str, argument: Any = None) -> Any:
    return await frame.evaluate(
        "([tool, argument]) => window[Symbol.for('gleanery')][tool](argument)", [tool, argument]
    )
