"""Old and faulty sites, imported, and replayed in a Chromium that has its PDF viewer."""

import gzip
import socket

from playwright.sync_api import expect

from tests.catalog.texts import pdf
from tests.support.browser import chromium, new_visitor, replayed
from tests.support.mislabelled import png
from tests.support.needs import eventually
from tests.support.warcs import response, warc

SITE = "http://old.example/"
NEWS = "市役所からのお知らせです。来週の月曜日は図書館を休館いたします。"
JAPANESE = f"""<html><head><link rel=stylesheet href=a.css></head><h1>{NEWS}</h1><p id=o title="&eacute;"></p>
    <script src=a.js></script><img src="/写真.png"><a href="/選挙?q=表示">Root</a>
    <form action=選挙><input name=q value=表示><button>Form</button></form>"""
FILES = """<img src="/thumb.php?id=1"><img src=small.png srcset="large.png 1x"><img src=heron-300x200.png>
    <audio id=a src=talk.wav preload=metadata></audio><a href=/away>Away</a><a href=/forward>Forward</a>"""
EMBEDS = """<embed src="a.pdf?1"><script>first = 1</script><object data="/a.pdf?2"><a href=a.pdf>Download</a></object>
    <object type="application/pdf" data="a.pdf?3"><embed type="application/pdf" src="a.pdf?3"/></object>
    <h1>After</h1>
    <script>document.body.append(Object.assign(document.createElement("embed"), {src: "a.pdf?4"}))</script>"""
PAGING = f'X-WP-TotalPages: 3\r\nLink: <{SITE}api?page=2>; rel="next", <http://live.example/>; rel=preconnect\r\n'
WAV = b"RIFF\x64\x1f\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1f\0\0\x40\x1f\0\0\1\0\x08\0data\x40\x1f\0\0" + b"\x80" * 8000
RECORDS = [
    response(SITE, b"", more=f"Refresh: 0;url={SITE}home\r\n"),
    response(SITE + "home", JAPANESE.encode("shift_jis"), more="Content-Encoding: gzip\r\n"),
    response(SITE + "a.js", gzip.compress('o.innerText = "表" + o.title'.encode("shift_jis")), "text/javascript"),
    response(SITE + "a.css", 'h1::after { content: "能" }'.encode("shift_jis"), "text/css"),
    response(SITE + "%E5%86%99%E7%9C%9F.png", png(5), "image/png"),
    response(SITE + "%E9%81%B8%E6%8C%99?q=%95\\%8E%A6", b"<h1>Found</h1>"),
    response(SITE + "files", FILES.encode()),
    response(SITE + "thumb.php?id=1", png(11)),
    response(SITE + "small.png", png(12), "image/png"),
    response(SITE + "heron.png", png(13), "image/png"),
    response(SITE + "talk.wav", WAV, "audio/wav", status="206 Partial", more="Content-Range: bytes 0-8043/8044\r\n"),
    response(SITE + "api", b"[]", "application/json", more=PAGING),
    response(SITE + "away", b"", status="302 Found", more="Location: http://far.example/\r\n"),
    response(SITE + "forward", b"", more="Refresh: 0;url=http://farther.example/\r\n"),
    response(SITE + "embeds", EMBEDS.encode()),
    *(response(f"{SITE}a.pdf?{n}", pdf("Leaflet").body, "application/pdf") for n in range(1, 5)),
]
ASK_API = """async () => {
  const { headers } = await fetch("/api"), part = await fetch("talk.wav", { headers: { Range: "bytes=8-11" } });
  return [...["X-WP-TotalPages", "Link", "X-Gleanery-Headers"].map((name) => headers.get(name)), await part.text()];
}"""


def test_old_and_faulty_sites_replay_as_they_read_live(archive):
    (archive.folder / "old.warc.gz").write_bytes(warc(*RECORDS))
    archive.run("create_collection", "old")
    archive.run("import_warcs", "old.warc.gz", "--collection", "old")
    archive.run("publish", "--collection", "old")
    archive.start("web", "--port", archive.port)
    eventually(lambda: is_listening(archive.port))
    with chromium(whole=True) as browser:
        page = new_visitor(browser)
        start = f"{archive.replay_url}/web/2002/{SITE}"
        read_japanese(page, start)
        use_files(page, start + "files")
        page.goto(start + "embeds")
        expect(replayed(page).get_by_role("heading")).to_have_text("After")
        eventually(lambda: page.wait_for_timeout(50) or len(viewers_on(page)) == 4, 30)
    assert "Traceback" not in archive.log


def is_listening(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


def viewers_on(page):
    return [frame for frame in page.frames if frame.url.startswith("chrome-extension:")]


def read_japanese(page, start):
    page.goto(start)
    heading = replayed(page).get_by_role("heading")
    expect(heading).to_have_text(NEWS)
    expect(replayed(page).locator("#o")).to_have_text("表é")
    expect(replayed(page).locator("img")).to_have_js_property("naturalWidth", 5)
    assert heading.evaluate("(h) => getComputedStyle(h, '::after').content") == '"能"'
    for name in ("Root", "Form"):
        page.goto(start + "home")
        replayed(page).get_by_text(name).click()
        expect(heading).to_have_text("Found")
        expect(page.locator("#address")).to_contain_text("?q=%95")


def use_files(page, address):
    page.goto(address)
    for number, width in enumerate((11, 12, 13)):
        expect(replayed(page).locator("img").nth(number)).to_have_js_property("naturalWidth", width)
    expect(replayed(page).locator("audio")).to_have_js_property("duration", 1)
    assert page.frames[1].evaluate(ASK_API) == ["3", f'<{SITE}api?page=2>; rel="next"', None, "WAVE"]
    for name, target in (("Away", "http://far.example/"), ("Forward", "http://farther.example/")):
        page.goto(address)
        replayed(page).get_by_role("link", name=name).click()
        expect(page.locator(".absent")).to_contain_text(target)
        expect(page.locator(".absent").get_by_role("link", name="Report a problem")).to_be_visible()
