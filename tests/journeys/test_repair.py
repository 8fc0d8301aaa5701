"""A reviewer repairs a page by using it, in Chromium, and the next capture needs no help."""

import io
import re
import wave

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, become_first_administrator, new_visitor, replayed
from tests.testweb.casebook import GIF
from tests.testweb.casebook import page as html
from tests.testweb.wire import Reply

# Its addresses are put together as it runs, so the crawler finds none of them.
FRONT = """<!doctype html><html lang=en><title>Penny Placeholder</title><meta name=build content=%s><h1>Welcome</h1>
<button id=open>Speeches</button><button id=like>Like</button><button id=go>Programme</button><p id=out></p><p id=list>
<script>
const $ = (id) => document.getElementById(id), at = (...parts) => ["", ...parts].join("/");
const post = (url, fields) => fetch(url, {method: "POST", body: new URLSearchParams(fields)});
$("open").onclick = async () => {
  const build = document.querySelector("[name=build]").content;
  $("out").textContent = await (await fetch(at("data", build, "speech") + "?_=" + Date.now())).text();
  $("list").textContent = await (await post(at("list"), {page: 2})).text();
  new Audio(at("talk")).onloadedmetadata = ({target}) => document.body.append(`Sound of ${target.duration} s`);
  const picture = Object.assign(new Image(), {alt: "Penny", src: at("photos", "penny")});
  picture.onload = () => document.body.append(picture);
  document.body.append(Object.assign(document.createElement("iframe"), {src: "http:" + at("", "%s", "map")}));
};
$("like").onclick = () => post(at("api", "like"), {id: 7}).then((r) => $("like").textContent = r.status);
$("go").onclick = () => location.href = at("programme");
</script>"""

# It goes round replay's rewriting, as any archived script can, and tries every door that it can guess.
HOSTILE = """<!doctype html><title>Hostile</title><script src="/try.js"></script>"""
TRIES = """(async () => {
  const outer = window.parent.parent, raw = outer["ev" + "al"]("top.fetch.bind(top)");
  const tries = %s.map(([address, method]) => raw(address, {method, credentials: "include", mode: "no-cors"}));
  const ends = await Promise.allSettled(tries);
  document.write("<h1>" + ends.map((end) => end.value?.status ?? "blocked").join(" ") + "</h1>");
})()"""


def sound():
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16_000))
    return Reply(content.getvalue(), "audio/wav")


def site(build, widget):
    return {
        "/": html(FRONT % (build, widget.url().split("/")[2])),
        f"/data/{build}/speech": Reply(f"Speech {build}".encode(), "text/plain"),
        "/list": lambda request: Reply(b"List " + request.body, "text/plain"),
        "/talk": sound(),
        "/photos/penny": Reply(GIF, "image/gif"),
        "/programme": html("<title>Programme</title><h1>The programme</h1><a href=/schools>Schools</a>"),
        "/schools": html("<title>Schools</title><h1>Our schools</h1>"),
    }


class AnyQuery(dict):
    def get(self, target, default):
        return super().get(target.partition("?")[0], default)


def use(tab, build):
    inside = replayed(tab)
    inside.get_by_role("button", name="Speeches").click()
    expect(inside.get_by_text(f"Speech {build}")).to_be_visible()
    expect(inside.get_by_text("List page=2")).to_be_visible()
    expect(inside.get_by_alt_text("Penny")).to_be_attached()
    expect(inside.frame_locator("iframe").get_by_text("Another host's map")).to_be_visible()
    expect(inside.get_by_text("Sound of 2 s")).to_be_visible()
    inside.get_by_role("button", name="Like").click()
    expect(inside.get_by_role("button", name="404")).to_be_visible()
    inside.get_by_role("button", name="Programme").click()
    inside.get_by_role("link", name="Schools").click()
    expect(inside.get_by_role("heading", name="Our schools")).to_be_visible()


def test_a_page_is_repaired_by_browsing_and_the_next_capture_is_whole(archive, web, browser, page):
    widget = web({"/map": html("<title>Map</title><p>Another host's map")})
    server = web(AnyQuery(site("b1001x", widget)))
    hostile = web({"/": html(HOSTILE)})
    switch = "/staff/captures/1/review/repair/"
    doors = [[f"{archive.url}{switch}?on=", "POST"], [f"/web/static/repair/{'0' * 16}", "POST"]]
    doors += [[f"/web/20020101000000{tail}id_/{server.url('/stolen')}", "GET"] for tail in ("", 1, "01", "0" * 16)]
    hostile.pages["/try.js"] = Reply((TRIES % doors).encode(), "text/javascript")
    archive.serve()
    archive.collect("vote", [server.url()])
    archive.collect("other", [hostile.url()])
    become_first_administrator(page, archive)

    def open_hostile():
        tab = page.context.new_page()
        tab.goto(f"{archive.replay_url}/web/2002/{hostile.url()}")
        expect(replayed(tab).get_by_role("heading")).to_have_text("404 200 404 404 404 404")
        tab.close()

    page.goto(archive.url + "/staff/captures/1/review/")
    page.get_by_role("link", name="Repair by browsing").click()
    open_hostile()
    assert archive.count("acquisition_repair") == 0
    page.get_by_role("button", name="Switch Repair on").click()
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Browse the capture").click()
    use(opened.value, "b1001x")
    open_hostile()
    expect(opened.value.get_by_text("Repair is on. Added: 7. Refused or failed: 1.")).to_be_visible()
    expect(page.get_by_role("row", name=re.compile("like.*Refused.*might have changed"))).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Switch Repair off").click()
    expect(page.get_by_text("Repair added 7 files. 1 request was refused or failed.")).to_be_visible()
    expect(opened.value.get_by_text("Repair is off.")).to_be_visible()

    server.pages.clear()
    server.pages.update(site("c2002y", widget))
    archive.run("capture", "--collection", "vote", "--delay", "0")
    server.pages.clear()
    assert not {"/api/like", "/stolen"} & {request.target for request in server.log}
    page.goto(archive.url + "/staff/captures/3/review/")
    link = page.get_by_role("link", name="Replay this capture").get_attribute("href")
    colleague = new_visitor(browser)  # who is sent the link, and has to sign in first
    colleague.goto(archive.url + link)
    colleague.get_by_label("User name").fill("admin")
    colleague.get_by_label("Password").fill("a long test password")
    colleague.keyboard.press("Enter")
    use(colleague, "c2002y")
