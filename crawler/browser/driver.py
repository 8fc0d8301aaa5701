"""The process that drives one Chromium: a line of JSON in for each command, and one out for its result.

It is a process so that its owner can end it whatever state it is in. It ends by itself when its owner does.
"""

import asyncio
import json
import os
import shutil
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Playwright, async_playwright

from crawler.browser.chromium import OWN_AGENT
from crawler.browser.step_tab import StepTab

# This list replaces Playwright's own. Chromium passes over a name that it does not know.
_FEATURES_OFF = (
    # These make requests of their own, or change a page's.
    *("AutofillServerCommunication", "NetworkTimeServiceQuerying", "OptimizationHints", "MediaRouter", "Translate"),
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "PreconnectToSearch", "AimEnabled", "LensOverlay"),
    # These cost time and memory at every page, for a toolbar that nobody sees.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI", "WebUIReloadButton"),
    *("PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    # Playwright counts on these being off.
    *("PaintHolding", "DestroyProfileOnBrowserClose", "ThirdPartyStoragePartitioning"),
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "AvoidCorsURLLoaderRestartOnRedirect"),
)
_SWITCHES = [
    f"--disable-features={','.join(_FEATURES_OFF)}",
    # Chromium's own requests are off. Any that remain go to a proxy whose name, like every name, is not found.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    f"--user-agent={OWN_AGENT}",
    # UDP does not go through a proxy.
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--ignore-certificate-errors",
    "--disable-gpu",
    # Or some pages leave out their consent notice, and what lies behind it. The User-Agent still says who we are.
    "--disable-blink-features=AutomationControlled",
    "--autoplay-policy=no-user-gesture-required",
    "--js-flags=--max-old-space-size=1024",  # megabytes for a page's scripts
]


class _Driver:
    def __init__(self, program: str, folder: str, niceness: int) -> None:
        self._program, self._folder, self._niceness, self._browser_pid = program, folder, niceness, 0
        self._commands: asyncio.Queue[str] = asyncio.Queue()

    async def serve(self) -> None:
        threading.Thread(target=self._listen, args=[asyncio.get_running_loop()], daemon=True).start()
        async with async_playwright() as playwright:
            try:
                tab = StepTab(await self._launch(playwright))
            except Exception as error:  # the owner is told, whatever it was
                _say({"error": str(error)})
                return
            _say({"result": self._browser_pid})
            while True:
                name, arguments = json.loads(await self._commands.get())
                try:
                    _say({"result": await getattr(tab, name)(*arguments)})
                except Exception as error:  # a page can break what it is asked in any way
                    _say({"error": str(error)})

    async def _launch(self, playwright: Playwright) -> Browser:
        browser = await playwright.chromium.launch(
            executable_path=self._program,
            args=_SWITCHES,
            chromium_sandbox=os.geteuid() != 0,  # Chromium has none for root
        )
        session = await browser.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        pid = next(process["id"] for process in processes if process["type"] == "browser")
        self._browser_pid = _group_of(pid, self._folder)
        for each in (os.getpid(), self._browser_pid):
            with suppress(OSError):  # where Linux shares time by session, it heeds only the session's niceness
                Path(f"/proc/{each}/autogroup").write_text(str(self._niceness))
        return browser

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        for line in sys.stdin:
            loop.call_soon_threadsafe(self._commands.put_nowait, line)
        if self._browser_pid:
            with suppress(ProcessLookupError):
                os.killpg(self._browser_pid, signal.SIGKILL)
        shutil.rmtree(self._folder, ignore_errors=True)
        os.killpg(os.getpid(), signal.SIGKILL)


def _group_of(pid: int, folder: str) -> int:
    """Return Chromium's process group, or 0 if it runs in a container, where `pid` means another process."""
    with suppress(OSError):
        if sys.platform != "linux" or os.fsencode(folder) in Path(f"/proc/{pid}/cmdline").read_bytes():
            return os.getpgid(pid)
    return 0


def _say(answer: dict[str, Any]) -> None:
    print(json.dumps(answer, default=str), flush=True)


if __name__ == "__main__":
    program, folder, niceness = sys.argv[1:]
    os.nice(int(niceness))
    if hasattr(os, "sched_setaffinity"):  # a crowded worker keeps its threads on one core
        os.sched_setaffinity(0, range(os.cpu_count() or 1))
    asyncio.run(_Driver(program, folder, int(niceness)).serve())
