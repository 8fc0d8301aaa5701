"""Capture a private wiki and a blog with private posts through their own sign-in forms, as their administrators.

Only staff may then replay them, neither site may have changed, and the data folder may hold no password or cookie.
It needs root and some Debian packages, and runs in a network namespace with loopback alone.
"""

import argparse
import gzip
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import Browser, Error, sync_playwright

from tests.realweb import archive, machine
from tests.realweb.archive import Archive
from tests.realweb.content import copy_application, sources, write
from tests.realweb.programs import run
from tests.realweb.reader import REPLAY_FRAME, Reader
from tests.realweb.servers import build, php, wait_for
from tests.realweb.site import PORT, Site
from tests.realweb.sites import mediawiki, wordpress

PASSWORD = "an unused password"
STAFF = ("cora", "a long password for staff")
WIKI_TABLES = ("revision", "archive", "logging", "watchlist", "user_groups", "page_restrictions", "ipblocks")
BLOG_TABLES = ("posts", "postmeta", "comments", "terms", "term_relationships", "users")


@dataclass
class Private:
    site: Site
    user: str
    sign_in_page: str
    link: str  # on the front page
    secret: str  # on the page that it leads to
    content: Callable[[Path], object]


def make_wiki(folder, url):
    mediawiki.make(folder, url)
    write(folder, {"router.php": sources("members")["router.php"]})
    with (folder / "www/LocalSettings.php").open("a") as settings:
        settings.write("$wgGroupPermissions['*']['read'] = $wgGroupPermissions['*']['edit'] = false;\n")


def wiki_content(folder):
    with closing(sqlite3.connect(folder / "db/my_wiki.sqlite")) as database:
        tables = {name: database.execute(f"SELECT * FROM {name}").fetchall() for name in WIKI_TABLES}
        return tables, database.execute("SELECT page_id, page_title, page_latest FROM page").fetchall()


def make_blog(folder, url):
    copy_application("/usr/share/wordpress", folder / "www", "./wp-config.php")
    run("mariadb-install-db", "--no-defaults", "--user=root", f"--datadir={folder}/db")
    write(folder, sources("members") | {"www/wp-config.php": wordpress.configuration(folder, url)})
    with wordpress.mariadb(folder):
        run("php", "fill.php", PASSWORD, cwd=folder)


def blog_content(folder):
    queries = "".join(f"SELECT * FROM wp_{name};" for name in BLOG_TABLES)
    return run("mariadb", "-S", folder / "db.sock", "wp", "-e", queries)


def serve_wiki(folder, url):
    return php(folder / "www", url, folder / "router.php")


WIKI = replace(mediawiki.MEDIAWIKI, name="private-mediawiki", make=make_wiki, server=serve_wiki)
BLOG = replace(wordpress.WORDPRESS, name="private-wordpress", make=make_blog)
SITES = [
    Private(WIKI, "Editor", "/index.php?title=Special:UserLogin", "River 3", "See River 4", wiki_content),
    Private(BLOG, "editor", "/wp-login.php", "Private: Minutes 5", "The committee resolved 5", blog_content),
]


def problems_with(private: Private, url: str, folder: Path, ours: Archive, browser: Browser) -> Iterator[str]:
    log = folder / "requests.jsonl"
    log.unlink(missing_ok=True)
    ours.create()
    ours.add_site(private.site.name, url)
    given = f"{private.user!r}, {PASSWORD!r}, None, sign_in_page={private.sign_in_page!r}"
    ours.shell(
        f"from collection.sites.credentials import set_password; set_password(Site.objects.get(), {given}); "
        f"User.objects.create_superuser({STAFF[0]!r}, '', {STAFF[1]!r})"
    )
    with private.site.server(folder, url):
        wait_for(url)
        before = private.content(folder)
        if not ours.capture(900):
            yield "The capture did not end."
        if private.content(folder) != before:
            yield "The site's content has changed."
    requests = [json.loads(line) for line in log.read_text().splitlines()]
    posts = [target for method, target, _cookies in requests if method == "POST"]
    print(f"  {len(requests)} requests, with POST to {posts}. QA says: {ours.verdict()}", flush=True)
    with ours.replay() as replay:
        steps = [("click", f"text={private.link}"), ("see", private.secret)]
        if not Reader(browser, 5, url, replay).visit(steps, ours.folder / "public.png"):
            yield "The public can replay it."
        if not staff_can_replay(private, browser, ours.folder / "staff.png"):
            yield "Staff cannot replay it."
    values = {value for *_request, cookies in requests for value in cookies.values()}
    tokens = {token for value in values for token in re.findall(r"[A-Za-z0-9]{20,}", value)}
    if not tokens:
        yield "No session cookie was sent."
    for path in files_with({PASSWORD, quote(PASSWORD), PASSWORD.replace(" ", "+"), *tokens}, ours.folder / "data"):
        yield f"{path} holds a secret."


def staff_can_replay(private: Private, browser: Browser, screenshot: Path) -> bool:
    with closing(browser.new_context()) as context:
        tab = context.new_page()
        staff = f"http://localhost:{archive.PORT}/staff/"
        tab.goto(staff)
        tab.fill("[name=username]", STAFF[0])
        tab.fill("[name=password]", STAFF[1])
        tab.press("[name=password]", "Enter")
        try:
            tab.wait_for_url(staff)
            tab.goto(f"{staff}captures/1/replay/")
            tab.frame_locator(REPLAY_FRAME).get_by_text(private.link).first.click(timeout=60_000)
            tab.frame_locator(REPLAY_FRAME).get_by_text(private.secret).first.wait_for(timeout=60_000)
        except Error:
            return False
        finally:
            tab.screenshot(path=screenshot)
    return True


def files_with(secrets: set[str], folder: Path) -> Iterator[Path]:
    for path in (each for each in folder.rglob("*") if each.is_file()):
        content = path.read_bytes()
        content = gzip.decompress(content) if path.suffix == ".gz" else content
        if any(secret.encode() in content for secret in secrets):
            yield path


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.realweb.members", description=__doc__)
    add = parser.add_argument
    add("--only", choices=[each.site.name for each in SITES])
    add("--gleanery", default=str(Path(sys.executable).with_name("gleanery")), metavar="PATH", help="the command")
    add("--cache", type=Path, default=Path.home() / ".cache/gleanery-realweb", help="where the sites are built, once")
    add("--rebuild", action="store_true", help="build the sites again")
    options = parser.parse_args()
    cache = options.cache.resolve()
    machine.prepare([each.site for each in SITES], cache, with_npm=False)
    cache.mkdir(parents=True, exist_ok=True)
    keep = Path(tempfile.mkdtemp(prefix="members-"))
    print(f"Archives and screenshots go to {keep}", flush=True)
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for number, private in enumerate(SITES, 1):
            name = private.site.name
            if options.only in (None, name):
                print(name, flush=True)
                url = f"http://127.0.4.{number}:{PORT}/"
                build(private.site, url, cache, again=options.rebuild)
                found = problems_with(private, url, cache / name, Archive(options.gleanery, keep / name), browser)
                problems += [f"{name}: {problem}" for problem in found]
    print("\n".join(problems) or "Each replays for staff alone, is unchanged, and has left no secret.")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
