"""Finding a browser, offering to download one, and saying what is lost without. The download host is a stand-in."""

import io
import os
import pty
import sys
import threading
import zipfile
from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from acquisition.models import Worker
from acquisition.worker.presence import CRAWL, presence
from crawler.browser import chromium, installation
from crawler.browser.process import Browser, BrowserError
from tests.crawler.test_fetcher import certified
from tests.support import make
from tests.support.proxies import PASSWORD, http_proxy
from tests.testweb.wire import Reply, Server

WORKS = "#!/bin/sh\necho Chromium 150\n"
LACKS_LIBRARY = "#!/bin/sh\necho 'chrome: error while loading shared libraries: libnss3.so: no such file' >&2; exit 127"
LACKS_SANDBOX = "#!/bin/sh\n[ $1 = --version ] || { echo '[FATAL] No usable sandbox! Update your kernel' >&2; exit 1; }"


@pytest.fixture
def home(tmp_path, monkeypatch, settings):
    """A machine with no browser."""
    for name in (chromium.VARIABLE, chromium.COUNT_VARIABLE, "XDG_CACHE_HOME", "PLAYWRIGHT_BROWSERS_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(chromium, "_ELSEWHERE", [place for place in chromium._ELSEWHERE if place.startswith("~")])
    monkeypatch.setattr(chromium, "_faults", {})
    settings.DATA_DIR = tmp_path
    return tmp_path


@pytest.fixture
def downloads(home, monkeypatch):
    def answer(request):
        folder = request.target.rpartition("/")[2].removesuffix(".zip")
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("ffmpeg-mac" if "ffmpeg-mac" in folder else "ffmpeg-linux", WORKS)
            archive.writestr(f"{folder}/chrome-headless-shell", WORKS)
        return Reply(content.getvalue(), "application/zip")

    with Server(["127.0.0.1"], 0, answer) as server:
        for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("PLAYWRIGHT")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PLAYWRIGHT_DOWNLOAD_HOST", server.url(""))
        monkeypatch.setenv("PLAYWRIGHT_SKIP_VALIDATE_HOST_REQUIREMENTS", "1")
        yield server


def install(path, script=WORKS):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(script)
    path.chmod(0o755)
    return str(path)


def run(*arguments):
    out = io.StringIO()
    call_command("install_browser", *arguments, stdout=out)
    return out.getvalue()


def offer_at_a_terminal(monkeypatch, typed):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        keys.write(typed)
        monkeypatch.setattr(sys, "stdin", stdin)
        return run("--offer")


@pytest.mark.parametrize(
    "place",
    [
        "bin/microsoft-edge",
        "bin/google-chrome-stable",
        "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ],
)
def test_an_installed_browser_is_found(home, place):
    assert "gleanery install_browser" in chromium.absence()
    assert (install(home / place), "") == (chromium.program(), chromium.absence())


def test_only_a_finished_download_is_found(home, monkeypatch):
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(home))
    path = install(home / "chromium-1260/chrome-mac-arm64/Chrome for Testing.app/Contents/MacOS/Chrome for Testing")
    assert not chromium.program()
    (home / "chromium-1260/INSTALLATION_COMPLETE").touch()
    assert chromium.program() == path


def test_a_browser_that_cannot_start_is_explained_and_passed_over(home):
    install(home / "bin/chromium", LACKS_LIBRARY)
    assert "needs libnss3.so" in installation.try_browsers() == chromium.absence()
    other = install(home / "bin/google-chrome")
    assert (installation.try_browsers(), chromium.program()) == ("", other)
    mended = install(home / "bin/chromium")
    assert (installation.try_browsers(), chromium.program()) == ("", mended)


def test_a_forbidden_sandbox_is_explained_from_the_first_start_on(home, monkeypatch):
    install(home / "bin/chromium", LACKS_SANDBOX)
    with pytest.raises(BrowserError, match="forbids its sandbox"):
        Browser(threading.Event())
    assert "forbids its sandbox" in chromium.absence()
    monkeypatch.setattr(os, "geteuid", lambda: 1000)  # for whom a trial is a whole start
    assert "forbids its sandbox" in installation.try_browsers()


def test_the_offer_is_made_only_at_a_terminal_and_a_no_is_remembered(downloads, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("yes\n"))
    said = run("--offer")
    assert "gleanery install_browser" in said and "captures lack" in said
    assert "found no Chrome" in offer_at_a_terminal(monkeypatch, b"n\n")
    assert offer_at_a_terminal(monkeypatch, b"y\n") == said
    assert not downloads.log


def test_a_yes_downloads_a_browser_that_is_then_used(downloads, monkeypatch):
    offer_at_a_terminal(monkeypatch, b"\n")
    assert "ms-playwright" in chromium.program()
    assert run("--offer") == ""
    assert chromium.program() in run()


@pytest.mark.long
def test_the_download_goes_through_the_proxy(downloads, tmp_path, monkeypatch, capfd):
    tls = certified(tmp_path, "localhost", 30)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / "site.pem"))
    with Server(["127.0.0.1"], 0, downloads._handler, tls=tls) as secure, http_proxy([secure.port]) as proxy:
        monkeypatch.setenv("PLAYWRIGHT_DOWNLOAD_HOST", secure.url("", "localhost"))
        assert not installation.download(replace(proxy.setting(), password=f"old-{PASSWORD}"))
        assert not secure.log and PASSWORD not in "".join(capfd.readouterr())
        installation.download(proxy.setting())
    assert any(chromium.downloaded())


def test_a_named_program_that_is_absent_is_not_replaced_by_a_download(downloads, monkeypatch):
    monkeypatch.setenv(chromium.VARIABLE, "/no/such/chromium")
    with pytest.raises(CommandError, match=f"Correct {chromium.VARIABLE}"):
        run()
    assert not downloads.log


def test_today_tells_of_the_crawl_workers_that_have_no_browser(collection, cast, home, settings):
    def today(role):
        return cast.client(role).get("/staff/").text

    make.listed_workers()
    assert "Captures are losing" not in today("curator")  # though the web server's machine has none
    with presence(CRAWL):
        assert "Captures are losing" in today("curator") and "gleanery install_browser" in today("curator")
        assert "Captures are losing" not in today("nominator")
    settings.REDIS_URL = "redis://127.0.0.1:1"
    soon = timezone.now() + timedelta(hours=1)
    Worker.objects.create(name="crawl@annex:1:a", queue=CRAWL, seen_at=soon, browser_problem="It has none.")
    assert "annex: It has none." in today("curator")
