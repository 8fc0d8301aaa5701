"""Import maps, import(), and other things that scripts do and that the rewriter alone gets wrong, in replay."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import replayed
from tests.testweb.casebook import js, page, xml
from tests.testweb.wire import Reply

IMPORTS = {
    "bare": "/lib/bare.js",
    "near": "./lib/near.js",
    "far/": "{origin}/lib/",
    "shade": "/lib/outer.js",
    "./old.js": "./lib/renamed.js",
}
INLINE = """import { name } from "near"; done("static " + name);
for (const each of ["bare", "near", "far/prefix.js", "shade", "./old.js"]) import(each).then(say("inline"));
import("./data.json", { with: { type: "json" } }).then((module) => done(module.default));
Promise.all([import("bare"), import("./lib/bare.js")]).then(([one, other]) => one === other && done("loaded once"));"""
EXTERNAL = """import { name } from "shade"; done("static " + name);
for (const each of ["shade", "far/prefix.js", "./sibling.js"]) import(each).then(say("external"));"""
CLASSIC = 'setTimeout(() => { for (const each of ["bare", "./sibling.js"]) import(each).then(say("classic")) })'
OTHERS = """addEventListener("message", ({ data }) => data.said && done(data.said));
const request = new XMLHttpRequest();
request.open("GET", "/opened.txt");
request.onload = () => done(request.responseText);
if (request.readyState === XMLHttpRequest.OPENED) request.send();
fetch(location.protocol + "/escaped.txt").then((response) => response.text()).then(done);
done(new PointerEvent("pointer", new MouseEvent("copied", { view: window })).type);"""
EXPECTED = {
    *("from a frame", "opened", "escaped", "pointer"),
    *("static near", "static inner", "JSON", "loaded once", "classic bare", "classic sibling"),
    *(f"inline {name}" for name in ("bare", "near", "prefix", "outer", "renamed")),
    *(f"external {name}" for name in ("inner", "prefix", "sibling")),
}


def modular_site(origin):
    scopes = {"./app/": {"shade": "./lib/inner.js"}}
    mapped = json.dumps({"imports": IMPORTS, "scopes": scopes}).replace("{origin}", origin)
    front = f"""<!doctype html><script type=importmap>{mapped}</script><ul id=parts></ul><script>
        done = (part) => parts.insertAdjacentHTML("beforeend", "<li>" + part);
        say = (who) => (module) => done(who + " " + module.name)</script>
        <script type=module>{INLINE}</script>
        <script type=module src=app/main.js></script><script src=app/classic.js></script>
        <script>{OTHERS}</script><iframe src=frame.html></iframe>"""
    pages = {"/": page(front), "/app/main.js": js(EXTERNAL), "/app/classic.js": js(CLASSIC)}
    pages["/frame.html"] = page("<script>parent.postMessage({ said: 'from a frame' }, '*')</script>")
    pages |= {f"/{name}.txt": Reply(name.encode(), "text/plain") for name in ("opened", "escaped")}
    pages["/data.json"] = Reply(b'"JSON"', "application/json")
    for path in ("app/sibling", *(f"lib/{name}" for name in ("bare", "near", "prefix", "outer", "inner", "renamed"))):
        pages[f"/{path}.js"] = js(f"document.title; export const name = '{path.partition('/')[2]}'")
    listed = "".join(f"<url><loc>{origin}{path}</loc></url>" for path in pages)
    robots = Reply(f"Sitemap: {origin}/sitemap.xml".encode(), "text/plain")
    return pages | {"/sitemap.xml": xml(f"<urlset>{listed}</urlset>"), "/robots.txt": robots}


@pytest.mark.sqlite_only
def test_scripts_do_in_replay_what_they_did_live(archive, page, web):
    def assert_whole(where):
        parts = where.get_by_role("listitem")
        try:
            expect(parts).to_have_count(len(EXPECTED))
        finally:
            assert set(parts.all_text_contents()) == EXPECTED

    site = web({})
    site.pages.update(modular_site(site.url("")))
    page.goto(site.url())
    assert_whole(page)
    archive.collect("modules", [site.url()])
    site.stop()
    archive.serve()
    page.goto(f"{archive.replay_url}/web/{site.url()}")
    assert_whole(replayed(page))
