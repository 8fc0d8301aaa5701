"""A script-heavy site in Chromium, with its server replaced by a listener that logs whatever leaks."""

import base64
import hashlib
import re

from playwright.sync_api import expect

from crawler.surt import request_digest
from tests.support.browser import assert_accessible, become_first_administrator, new_visitor, replayed
from tests.testweb.casebook import GIF, css, js, page, xml
from tests.testweb.wire import Reply, Server

CHECKED = "done('integrity')"
PARTS = {
    *("module", "dynamic import", "fetch", "cache-buster", "XHR", "POST", "range", "built image", "built script"),
    *("srcset", "integrity", "frame", "worker", "style", "redirect", "clock", "location", "error status"),
}

APP = """
import { name } from "./part.js";
const here = "ht" + "tp://" + location.host, json = (...args) => fetch(...args).then((reply) => reply.json());
done(name);
import(here + "/la" + "zy.js").then((lazy) => done(lazy.name));
json(here + "/da" + "ta.json").then((data) => done(data.name));
json("/feed.json?page=2&_=" + Math.floor(1.7e12 + performance.now())).then((data) => done(data.name));
json("/query", { method: "POST", body: '{"b": 2, "a": 1}' }).then((data) => done(data.name));
json("/moved").then((data) => done(data.name));
fetch("/private").then(async (reply) => reply.status === 403 && done(await reply.text()));
Promise.all(["2-4", "0-1"].map(async (range) => {
  const reply = await fetch("/film.mp4", { headers: { Range: "bytes=" + range } });
  return [reply.headers.get("Content-Range"), await reply.text()];
})).then((parts) => parts.join() === "bytes 2-4/10,234,bytes 0-1/10,01" && done("range"));
const request = new XMLHttpRequest();
request.onload = () => done(request.responseText);
request.open("GET", here + "/x" + "hr.txt");
request.send();
Object.assign(new Image(), { onload: () => done("built image") }).src = here + "/bu" + "ilt.gif";
document.head.append(Object.assign(document.createElement("script"), { src: here + "/bu" + "ilt.js" }));
new Worker("/worker.js").onmessage = ({ data }) => done(data);
if (new Date().getFullYear() === 2002) done("clock");
if (location.href === here + "/") done("location");
addEventListener("load", () => {
  if (document.images[0].naturalWidth) done("srcset");
  if (getComputedStyle(document.body).color === "rgb(1, 2, 3)") done("style");
  done(frames[0].document.body.textContent);
});
"""

# Run outside the page's own scripts, and so with nothing rewritten but what wombat.js has replaced in the window.
WAYS_OUT = """async (live) => {
  const attempts = [
    () => fetch(live + "fetch", { mode: "no-cors" }),
    () => new Promise((end) => (Object.assign(new Image(), { onerror: end }).src = live + "image")),
    () => new Promise((end) => (new WebSocket(live.replace("http", "ws") + "socket").onerror = end)),
    () => new Promise((end) => (new EventSource(live + "events").onerror = end)),
    () => navigator.sendBeacon(live + "beacon", "x"),
    () => import(live + "module.js"),
    () => document.body.insertAdjacentHTML("beforeend", `<iframe src="${live}frame"></iframe>`),
  ];
  const patience = new Promise((end) => setTimeout(end, 1500));
  await Promise.race([patience, Promise.allSettled(attempts.map(async (attempt) => attempt()))]);
}"""
READ_STAFF_PAGE = """(url) => fetch(url, { credentials: "include" }).then((reply) => reply.text(), () => "")
  .then((text) => text + document.cookie + top.document.cookie)"""


def script_heavy_site(origin):
    digest = base64.b64encode(hashlib.sha256(CHECKED.encode()).digest()).decode()
    pages = {
        "/": page(f"""<!doctype html><title>Scripts</title>
            <meta http-equiv="Content-Security-Policy" content="default-src {origin} 'unsafe-inline'">
            <link rel="stylesheet" href="{origin}/site.css"><link rel="preconnect" href="{origin}">
            <h1>Scripts</h1><ul id=parts></ul><img alt="" srcset="{origin}/wide.gif 1x">
            <iframe src="{origin}/frame"></iframe>
            <a href="{origin}/ru">Russian</a> <a href="{origin}/jp">Japanese</a> <a href="{origin}/gone">Gone</a>
            <script>done = (part) => parts.insertAdjacentHTML("beforeend", "<li>" + part)</script>
            <script src="{origin}/checked.js" integrity="sha256-{digest}" crossorigin></script>
            <script type="module" src="{origin}/app.js"></script>"""),
        "/app.js": js(APP),
        "/part.js": js("export const name = 'module'"),
        "/lazy.js": js("export const name = 'dynamic import'"),
        "/built.js": js("done('built script')"),
        "/checked.js": js(CHECKED),
        "/worker.js": js(f"fetch('{origin}/worker.txt').then((reply) => reply.text()).then(postMessage)"),
        "/site.css": css(f"@import '{origin}/more.css'; body {{ background: url({origin}/wide.gif) }}"),
        "/more.css": css("body { color: rgb(1, 2, 3) }"),
        "/frame": page("<body>frame</body>"),
        "/moved": Reply(status="302 Found", headers={"Location": f"{origin}/target.json"}),
        "/private": Reply(b"error status", "text/plain", "403 Forbidden"),
        "/film.mp4": Reply(b"0123456789", "video/mp4"),
        "/xhr.txt": Reply(b"XHR", "text/plain"),
        "/worker.txt": Reply(b"worker", "text/plain"),
        "/ru": Reply("<h1>Выборы</h1>".encode("koi8-r"), "text/html; charset=koi8-r"),
        "/jp": Reply("<meta charset=shift_jis><h1>選挙の表示</h1>".encode("shift_jis"), "text/html"),
        "/escape": page(f"<h1>Raw</h1><img src='{origin}/raw.gif'><script>location = '{origin}/raw'</script>"),
        "/drawing.svg": Reply(b'<svg xmlns="http://www.w3.org/2000/svg"><foreignObject/></svg>', "image/svg+xml"),
        **dict.fromkeys(["/wide.gif", "/built.gif"], Reply(GIF, "image/gif")),
    }
    names = {
        "/data.json": "fetch",
        "/feed.json?_=1&page=2": "cache-buster",
        "/query": "POST",
        "/target.json": "redirect",
    }
    pages |= {path: Reply(f'{{"name": "{name}"}}'.encode(), "application/json") for path, name in names.items()}
    listed = "".join(f"<url><loc>{origin}{path.replace('&', '&amp;')}</loc></url>" for path in pages)
    robots = Reply(f"Sitemap: {origin}/sitemap.xml".encode(), "text/plain")
    return pages | {"/sitemap.xml": xml(f"<urlset>{listed}</urlset>"), "/robots.txt": robots}


def test_a_script_heavy_site_replays_whole_and_nothing_leaks(archive, browser, page, web):
    site = web({})
    live = site.url()
    site.pages.update(script_heavy_site(live.rstrip("/")))
    archive.collect("scripts", [live])
    # The plain crawler sends no POST, and cannot capture the past.
    digest = request_digest("", b'{"a":1,"b":2}')
    posted = f"method='POST', request_digest='{digest}'"
    changes = (
        f"Resource.objects.filter(url='{live}query').update({posted}), Resource.objects.update(at='2002-11-05T12:00Z')"
    )
    assert archive.evaluate(f"[{changes}]")[0] == 1
    site.stop()
    archive.serve()
    with Server(["127.0.0.1"], site.port, lambda request: Reply(b"<h1>The live web</h1>")) as listener:
        reader = new_visitor(browser)
        reader.goto(f"{archive.replay_url}/web/2002/{live}")
        assert_whole(reader)
        assert reader.locator("#loading").is_hidden()
        follow_links(reader, live)
        try_to_escape(reader, archive, live)

        become_first_administrator(page, archive)
        page.goto(f"{archive.url}/staff/captures/1/replay/")
        assert_whole(page)
        expect(page.get_by_role("banner")).to_contain_text("This capture alone")
        secrets = [cookie["value"] for cookie in page.context.cookies()]
        for address in (f"{archive.url}/staff/", f"{archive.replay_url}/staff/"):
            for window in page.frames[:2]:  # an archived script can reach into the frame page
                seen = window.evaluate(READ_STAFF_PAGE, address)
                assert len(secrets) == 3 and not any(secret in seen for secret in [*secrets, "Sign out"])
        page.frames[1].evaluate("fetch('/lost.css')")
        page.get_by_role("link", name="What was missing").click()
        expect(page.get_by_role("row", name="lost.css")).to_contain_text("Part of a page")
        assert_accessible(page)

        assert [request.target for request in listener.log] == []
        page.goto(live)
        assert listener.log  # it would have heard
    assert "Traceback" not in archive.log


def assert_whole(page):
    parts = replayed(page).get_by_role("listitem")
    try:
        expect(parts).to_have_count(len(PARTS), timeout=30_000)
    finally:
        assert set(parts.all_text_contents()) == PARTS


def follow_links(page, live):
    banner = page.get_by_role("banner")
    banner.get_by_role("button", name="Fold the banner", exact=True).click()
    page.reload()
    expect(banner.get_by_role("link", name="Other dates")).to_be_hidden()
    expect(banner.get_by_text("5 November 2002")).to_be_visible()
    banner.get_by_role("button", name="Unfold the banner").click()
    for link, path, heading in [("Russian", "ru", "Выборы"), ("Japanese", "jp", "選挙の表示")]:
        replayed(page).get_by_role("link", name=link).click()
        expect(replayed(page).get_by_role("heading")).to_have_text(heading)
        expect(banner.get_by_role("link", name="Other dates")).to_have_attribute("href", f"/web/2002*/{live}{path}")
        expect(page).to_have_url(re.compile(f"/web/20021105120000/{live}{path}$"))
        expect(banner.get_by_text("Cite this page")).to_have_attribute("href", f"/cite/20021105120000/{live}{path}")
        page.evaluate("history.back()")
    page.frames[1].wait_for_selector("text=Gone")
    page.frames[1].evaluate("document.querySelector('a:last-of-type').href = '/never'")
    replayed(page).get_by_role("link", name="Gone").click()
    expect(banner).to_contain_text("Not in the archive")
    banner.get_by_role("link", name="5 November 2002").click()
    expect(replayed(page).get_by_role("heading")).to_have_text("Scripts")


def try_to_escape(page, archive, live):
    web = f"{archive.replay_url}/web/2002"
    for window in page.frames[:2]:
        window.evaluate(WAYS_OUT, live)
    page.evaluate("(url) => { location.href = url }", live + "ru")  # as a script that has broken out of its frame
    expect(replayed(page).get_by_role("heading")).to_have_text("Выборы")
    # The worker rewrites neither a drawing nor a raw address, in the frame or in a tab of its own.
    with page.expect_event("framenavigated", lambda window: window.url.endswith(".svg") and window.parent_frame):
        page.evaluate("(url) => { frames[0].location = url }", f"{web}mp_/{live}drawing.svg")
    page.frames[1].evaluate(WAYS_OUT, live)
    page.evaluate("(url) => { frames[0].location = url }", f"{web}id_/{live}escape")
    expect(replayed(page).get_by_role("heading")).to_have_text("Raw")
    page.goto(f"{web}id_/{live}escape")
    expect(page.get_by_role("heading")).to_have_text("Raw")
    page.goto(f"{web}js_/{live}escape")
    expect(page.get_by_role("banner")).to_contain_text(live + "raw")  # in the frame, its script is rewritten
