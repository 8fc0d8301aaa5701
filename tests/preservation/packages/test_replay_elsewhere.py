"""A WACZ in ReplayWeb.page, with the site gone."""

import gzip
import re

import pytest
from playwright.sync_api import expect

from tests.crawler.browsing import browsers, data  # noqa: F401
from tests.preservation.packaging import exported, indexed_records
from tests.support import make
from tests.support.browser import chromium, new_visitor
from tests.support.needs import npm_package
from tests.support.static_files import File, without_spot_checks
from tests.testweb.casebook import js, page
from tests.testweb.wire import Reply, Server

APP = """import { show } from "./show.js";
const get = (path, options) => fetch(["", "api", path].join("/"), options).then((reply) => reply.json());
const post = (path, body, headers) => get(path, { method: "POST", body, headers });
const json = { "Content-Type": "application/json" };
const query = `query News($page: Int) {\\n  ${"news(page: $page) { text } ".repeat(200)}\\n}`;
let page = 0;
async function more() {
  const fields = { action: "load_more", filter: "100% #1 é & so", none: "", page: ++page };
  const parts = new FormData();
  for (const [name, value] of Object.entries(fields)) parts.append(name, value);
  const answers = await Promise.all([
    get(`list?page=${page}&_=${Date.now()}`),
    post("search", new URLSearchParams(fields)),
    post("load", parts),
    post("graphql", JSON.stringify({ query, variables: { after: "", page } }), json),
  ]);
  for (const answer of answers) show(answer.text);
  if (page === 3) button.remove();
}
const button = document.querySelector("button");
button.onclick = more;
more();
const empty = await post("search", new URLSearchParams({ action: "list", page: 0 }));
const sign = await (await fetch("/sign.svg")).text();
const dots = empty.text + (await get("list?page=0")).text + (sign === "<svg/>" ? "." : "?");
import("./" + "late.js").then(async (late) => show(late.text + dots));
"""
VIEWER = """<!doctype html><script src="/ui.js"></script><body style="height: 95vh">
<replay-web-page source="/site.wacz" url="%s" ts="%s" replayBase="/" embed="replayonly"></replay-web-page>"""


class Application(dict):
    def __init__(self):
        self["/"] = page("<!doctype html><ul></ul><button>Load more</button><script type=module src=app.js></script>")
        self["/app.js"] = js(APP)
        show = "export const show = (text) => document.querySelector('ul').innerHTML += '<li>' + text"
        self["/show.js"] = js(show)
        self["/sign.svg"] = File(gzip.compress(b"<svg/>"), "image/svg+xml", headers={"Content-Encoding": "gzip"})
        self["/late.js"] = js("export const text = 'Edition 1'")

    def get(self, target, default=None):
        return self._answer if target.startswith("/api/") else super().get(target, default)

    def _answer(self, request):
        name = request.target.removeprefix("/api/").partition("?")[0]
        number = re.findall(r'page(?:=|":|"\r\n\r\n)(\d+)', request.target + request.body.decode())[-1]
        return data(text=f"{name} {number}" if number != "0" else ".")  # the same payload by GET and by POST


def viewer_of(package, wacz, url, timestamp):
    def answer(request):
        path = request.target.partition("?")[0]
        if path in ("/ui.js", "/sw.js"):
            return Reply((package / path[1:]).read_bytes(), "text/javascript; charset=utf-8")
        if path != "/site.wacz":
            return page(VIEWER % (url, timestamp)) if path == "/viewer" else page("Blank")
        content = wacz.read_bytes()
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))):
            return Reply(content, "application/zip", headers={"Accept-Ranges": "bytes", "Connection": "close"})
        start = int(asked[1])
        part = content[start : int(asked[2] or len(content)) + 1]
        headers = {"Content-Range": f"bytes {start}-{start + len(part) - 1}/{len(content)}"}
        return Reply(part, "application/zip", "206 Partial Content", headers)

    return Server(["127.0.0.1"], 0, answer)


def read_to_the_end(browser, viewer):
    reader = new_visitor(browser)
    # On a busy machine, the viewer gives up before its service worker is ready.
    reader.goto(viewer.url("/blank"))
    reader.evaluate("navigator.serviceWorker.register('/sw.js?serveIndex=1').then(() => null)")
    reader.wait_for_function("navigator.serviceWorker.controller")
    reader.goto(viewer.url("/viewer"))
    shown = reader.frame_locator("replay-web-page iframe").frame_locator("wr-coll-replay iframe")
    for count in (5, 9):
        expect(shown.get_by_role("listitem")).to_have_count(count)
        shown.get_by_role("button").click()
    expect(shown.get_by_role("listitem")).to_have_count(13)
    return sorted(shown.get_by_role("listitem").all_text_contents())


@pytest.mark.sqlite_only
@pytest.mark.usefixtures("browsers")
def test_a_second_capture_of_a_script_built_site_replays_in_replayweb_page(collection, web, tmp_path, monkeypatch):
    package = npm_package("replaywebpage")
    without_spot_checks(monkeypatch)
    server = web(Application())
    site = make.approved_site(collection, server.url())
    make.capture(site)
    second = make.capture(site)
    server.pages.update({"/": page("<img src=late.js>"), "/late.js": js("export const text = 'Edition 2'")})
    make.capture(site)
    server.stop()
    assert second.resources.filter(url=server.url("/app.js"), original__isnull=False).exists()
    assert server.pages["/sign.svg"].answers[-1] == "GET 304"
    assert not second.resources.filter(method="POST", original__isnull=False).exists()
    assert not second.resources.filter(original__method="POST").exists()

    alone = exported("wacz", tmp_path / "second.wacz", capture=second.pk)
    among_others = exported("wacz", tmp_path / "site.wacz", site=site.pk)
    answers = [f"{name} {number}" for name in ("graphql", "list", "load", "search") for number in (1, 2, 3)]
    with chromium() as browser:
        for wacz in (alone, among_others):
            with viewer_of(package, wacz, server.url(), f"{second.captured_at:%Y%m%d%H%M%S}") as viewer:
                assert read_to_the_end(browser, viewer) == ["Edition 1...", *answers]


@pytest.mark.both_databases
def test_an_older_captures_revisit_of_a_post_becomes_a_response(collection, web, tmp_path):
    server = web()
    site = make.approved_site(collection, server.url())
    first, second = make.capture(site), make.capture(site)
    second.resources.filter(url=server.url("/news")).update(method="POST")
    first.resources.filter(url=server.url("/a.gif")).update(method="POST")
    records = indexed_records(exported("wacz", tmp_path / "second.wacz", capture=second.pk))
    revisits = set()
    for fields, kind, payload in records:
        path = fields["url"].removeprefix(server.url(""))
        assert (fields["mime"] == "warc/revisit") == (kind == "revisit")
        if kind == "revisit":
            revisits.add(path)
        elif path in server.pages:
            assert payload == server.pages[path].body
    assert revisits & set(server.pages) == {"/", "/site.css"}
