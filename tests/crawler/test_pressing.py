"""What the browser does with a page's controls. Each page holds several, since a page costs a second."""

import json
import os
import signal
from io import BytesIO
from itertools import pairwise
from urllib.parse import parse_qsl, unquote

import pytest
from PIL import Image

from crawler.browser import pressing
from crawler.log import read_log
from tests.crawler.browsing import browsers, data, notes, texts  # noqa: F401
from tests.crawler.support import asked, assert_sound, engine_for, records, rules_in
from tests.testweb.casebook import GIF, page, prose, redirect
from tests.testweb.wire import Reply

pytestmark = pytest.mark.usefixtures("browsers")

# Addresses are put together, so that only a browser can learn them.
HELPERS = """<script>
const at = (...parts) => ["", ...parts].join("/");
const get = (...request) => fetch(...request).then((answer) => answer.json());
const say = (text, where = document.body) =>
  where.append(Object.assign(document.createElement("p"), { textContent: text }));
const post = (name, fields) => get(at(name), { method: "POST", body: new URLSearchParams(fields) });
</script>"""
WORDS = ["aardvark", "badger", "cormorant", "dormouse", "egret", "ferret", "gannet", "heron"]


class Site(dict):
    """Replies by path. Any other path answers with its own name."""

    def get(self, target, default=None):
        if target == "/robots.txt":
            return Reply(status="404 Not Found")
        return super().get(target.partition("?")[0], lambda request: data(text=f"Answer to {request.target}"))


def scripted(markup):
    return page(f"<!doctype html><meta charset=utf-8><body>{HELPERS}<p>{prose(1)}</p>{markup}")


def query_of(request):
    return dict(parse_qsl(request.body.decode() or request.target.partition("?")[2]))


def capture(serve, folder, pages, **settings):
    server = serve(Site(pages))
    engine_for(server.url(), folder, engine="browser", **settings).run()
    return server


def losses(folder):
    return {unquote(note) for line in read_log(folder) for note in line.annotations if note.startswith(LOSSES)}


LOSSES = ("limit:", "control-left:", "player-empty", "render-")


def test_controls_are_found_by_what_they_do_in_any_language_and_what_they_show_is_kept(serve, tmp_path):
    other = serve({"/frame": scripted("<button onclick=\"get(at('framed'))\">Ragor</button>"), "/framed": data(a=1)})
    front = f"""
        <div id=list></div><span id=onward style="cursor: pointer">Moni atu</span>
        <div role=tablist><b role=tab>Raki</b><b role=tab>Tonga</b></div><p id=panel></p>
        <select id=year><option>1998<option>2002<option>2006</select>
        <details ontoggle="get(at('folded')).then((d) => say(d.text, this))"><summary>Pātai</summary></details>
        <button aria-expanded=false id=menu>Tahua</button><div id=host></div>
        <button onclick="location = at('elsewhere')">Haere</button>
        <button onclick="window.open(at('window'))">Matapihi</button>
        <iframe src="{other.url("/frame")}"></iframe>
        <script>
          let next = 0;
          document.addEventListener("click", ({{ target }}) => {{
            if (target === onward)
              post("ajax", {{ action: "rarangi", page: next++ }}).then((d) => d.text && say(d.text, list));
            if (target.role === "tab")
              setTimeout(async () => (panel.textContent = (await get(at(target.innerText))).text), 1500);
          }});
          year.onchange = () => get(at("year", year.value));
          menu.onclick = () => {{
            menu.insertAdjacentHTML("afterend", `<a href="${{at("in-menu")}}">Roto</a><button id=inner>Anō</button>`);
            inner.onclick = () => get(at("nested"));
          }};
          const root = host.attachShadow({{ mode: "closed" }});
          root.innerHTML = "<i>Huna</i>";
          root.firstChild.addEventListener("click", () => get(at("shadow")).then((d) => say(d.text, root)));
        </script>"""
    more = lambda request: data(text="".join(WORDS[int(query_of(request)["page"]) :][:1]))  # noqa: E731
    server = capture(serve, tmp_path, {"/": scripted(front), "/ajax": more})
    wanted = "/Raki /Tonga /year/2002 /year/2006 /folded /in-menu /nested /shadow /elsewhere /window"
    assert set(wanted.split()) <= set(asked(server))
    assert "/framed" in asked(other)
    assert asked(server).count("/ajax") <= len(WORDS) + 2
    first, _, later = texts(tmp_path)[""].partition("\f")
    shown = [*WORDS, "Answer to /Raki", "Answer to /Tonga", "Answer to /folded", "Answer to /shadow"]
    assert [(first.count(each), later.count(each)) for each in shown] == [(0, 1)] * len(shown)
    assert prose(1) not in later
    assert losses(tmp_path) == set()
    assert_sound(tmp_path)


def test_each_control_is_pressed_in_the_state_in_which_a_reader_meets_it(serve, tmp_path):
    front = """
        <button onclick="sort = 'name'; draw(0)">Name</button><ul id=rows></ul>
        <button id=on onclick="draw(start + 1)">›</button>
        <div><button class=in onclick="tiles(++z)">+</button>
        <button class=out onclick="tiles(--z)">−</button></div><p id=map></p>
        <script>
          let sort = "date", start = 0, draws = 0, z = 5;
          const row = (item) => `<li>${item} <button onclick="get(at('about', '${item}'))">?</button>`;
          async function draw(from) {
            const { items } = await get(at("rows") + `?draw=${++draws}&sort=${sort}&start=${(start = from)}`);
            rows.innerHTML = items.map(row).join("");
            on.disabled = start === 2;
          }
          const tiles = (z) => (map.innerHTML = [0, 1, 2].map((x) => `<img src="${at("t", z, x, 0)}">`).join(""));
          draw(0), tiles(z);
        </script>"""

    def rows(request):
        query = query_of(request)
        ordered = WORDS[:6] if query["sort"] == "date" else WORDS[5::-1]
        return data(draw=query["draw"], items=ordered[2 * int(query["start"]) :][:2])

    tiles = {f"/t/{z}/{x}/0": Reply(GIF, "image/gif") for z in range(12) for x in range(3)}
    server = capture(serve, tmp_path, {"/": scripted(front), "/rows": rows, **tiles})
    wanted = ["draw=2&sort=date&start=1", "draw=3&sort=date&start=2", "draw=2&sort=name&start=0"]
    assert {f"/rows?{query}" for query in wanted} | {f"/about/{word}" for word in WORDS[:6]} <= set(asked(server))
    assert {target.split("/")[2] for target in asked(server) if target.startswith("/t/")} == {"4", "5", "6"}
    assert len(asked(server)) == len(set(asked(server)))
    assert losses(tmp_path) == set()


def test_a_consent_wall_is_passed_though_its_write_does_not_leave(serve, tmp_path):
    wall = """
        <div id=wall style="position: fixed; inset: 0; background: red"><p>Sivusto käyttää evästeitä.</p>
          <button onclick="wall.remove()">Vain välttämättömät</button>
          <button onclick="event.isTrusted && post('consent', { all: 1 }).then(allow)">Hyväksy kaikki</button></div>
        <script>function allow() { wall.remove(); get(at("embed")).then((d) => say(d.text)) }</script>"""
    server = capture(serve, tmp_path, {"/": scripted(wall)})
    assert "/embed" in asked(server) and "/consent" not in asked(server)
    assert rules_in(tmp_path) == {server.url("/consent"): "not-a-read"}
    first, _, later = texts(tmp_path)[""].partition("\f")
    assert "evästeitä" in first and "Answer to /embed" in later  # the first part is compared with a replay
    assert "screenshot" in notes(tmp_path)[""]


def test_a_screenshot_shows_no_wall_though_it_cannot_be_dismissed(serve, tmp_path):
    wall = """<div style="position: fixed; inset: 0; background: red"></div>
        <div style="position: fixed; inset: 30%; background: red">This site uses cookies. <button>OK</button></div>"""
    capture(serve, tmp_path, {"/": scripted(wall)})
    [picture] = [each.payload for each in records(tmp_path) if each.content_type == "image/jpeg"]
    assert [Image.open(BytesIO(picture)).getpixel((x, 400)) for x in (50, 640)] == [(255, 255, 255)] * 2


def test_a_wall_that_reloads_its_page_gets_the_page_behind_it(serve, tmp_path):
    wall = """<div class=cookie-wall><p>We would like to store cookies.</p>
        <button onclick="document.cookie = 'agreed=1'; location.reload()">OK</button></div>"""
    behind = scripted("<p>Behind the wall <a href=inner>Inner</a>")
    front = lambda request: behind if "agreed" in request.headers.get("cookie", "") else scripted(wall)  # noqa: E731
    server = capture(serve, tmp_path, {"/": front})
    assert "Behind the wall" in texts(tmp_path)[""]
    assert "/inner" in asked(server)


def test_nothing_is_changed_on_the_site(serve, tmp_path):
    other = serve({"*": data()})
    by_what_they_are = """
        <form onsubmit="get(at('x1')); return false"><input name=who><button>Weiter</button></form>
        <p><input id=word><button onclick="get(at('x2'))">Los</button></p>
        <button onclick="get(at('x3'))">Jetzt unterschreiben</button><button onclick="get(at('x4'))">点赞</button>
        <button onclick="get(at('x5'))"><i class="icon-trash"></i></button><span onclick="get(at('x6'))">👍 12</span>
        <div class=poll><button onclick="get(at('x7'))">Harbour</button></div>"""
    sends = [
        "worker.postMessage(origin + at('x11'))",
        "post('x8', { item: 7 })",
        "get(at('vote') + '?for=2')",
        "new Image().src = at('pixel' + '.gif') + '?item=7'",
        "navigator.sendBeacon(at('search'), 'page=2')",
        "setTimeout(() => post('x9', { item: 7 }), 2500)",
        "get(at('graphql'), { method: 'POST', body: JSON.stringify({ query: 'mutation { add }' }) })",
        f"get('http:/' + at('127.0.0.1:{other.port}', 'x10'), {{ method: 'PUT' }})",
        "document.body.append(Object.assign(document.createElement('iframe'), { src: at('cart', 'add', 7) }))",
        "location = at('delete') + '?id=3'; window.open(at('like', 3))",
        "hidden.submit()",
        "get(at('onwards'))",
        "get(at('graphql'), { method: 'POST', body: JSON.stringify({ query: '{ votes }' }) })",
    ]
    by_what_they_send = "".join(
        f'<button class={"k" * number} onclick="{send}">Pātene</button>' for number, send in enumerate(sends, 1)
    )
    on_load = """<form id=hidden action=x12><input type=hidden name=a value=1></form><script>
        const code = "onmessage = ({ data }) => fetch(data, { method: 'POST' })";
        const worker = new Worker(URL.createObjectURL(new Blob([code])));
        post("sign", {}); post("opaque", {})</script>"""
    pages = {"/": scripted(by_what_they_are + by_what_they_send + on_load), "/onwards": redirect("/upvote/3")}
    server = capture(serve, tmp_path, pages)
    assert sorted(asked(server)) == ["/", "/graphql", "/onwards", "/opaque", "/robots.txt"]
    assert [json.loads(request.body) for request in server.log if request.target == "/graphql"] == [
        {"query": "{ votes }"}
    ]
    assert not other.log
    refused = {url.split("/", 3)[3] for url, rule in rules_in(tmp_path).items() if rule == "not-a-read"}
    expected = "x8 x9 x10 x11 vote?for=2 pixel.gif?item=7 search graphql cart/add/7 delete?id=3 like/3 upvote/3 sign"
    assert refused == set(expected.split())
    assert "control-refused:Jetzt%20unterschreiben" in notes(tmp_path)[""]
    assert sum(note.startswith("control-refused:") for note in notes(tmp_path)[""]) == 5
    assert losses(tmp_path) == set()


def test_alike_and_shared_controls_are_pressed_only_while_they_bring_something(serve, tmp_path):
    header = """<header><button onclick="get(at('theme') + '?' + Math.random()); localStorage.dark = 1">
        Teema</button></header>
        <script>let copies = 0; say(localStorage.dark ? "Dark" : "Light")</script>"""
    copies = "<pre><button onclick='copies++'>Copy</button></pre>" * 200
    copies += """<button onclick="get(at('copies', copies))">Tell</button>"""
    pictures = "".join(f"<img class=small width=9 height=9 id=p{number}>" for number in range(14))
    gallery = f"""<div id=gallery>{pictures}</div><script>
        gallery.onclick = ({{ target }}) => {{
          if (document.querySelector("dialog")) return;
          const box = document.body.appendChild(document.createElement("dialog"));
          box.innerHTML = `<img src="${{at("large", target.id)}}">`;
          box.onclose = () => box.remove();
          box.showModal();
        }}</script>"""
    links = "".join(f"<a href={number}>{number}</a>" for number in range(3))
    pages = {f"/{number}": scripted(header + prose(number + 2)) for number in range(3)}
    pages |= {"/": scripted(copies + header + gallery + links), "/theme": data()}
    server = capture(serve, tmp_path, pages)
    assert f"/copies/{pressing.SAME_LABEL_TRIES}" in asked(server)
    assert {f"/large/p{number}" for number in range(14)} <= set(asked(server))
    assert 1 <= sum(target.startswith("/theme") for target in asked(server)) <= 2
    assert ["Light" in text for text in texts(tmp_path).values()] == [True] * 4
    assert losses(tmp_path) == set()


def test_a_player_is_started_for_its_manifest_alone_and_an_empty_one_is_reported(serve, tmp_path):
    player = """<video id=film controls></video><script>film.onplay = async () => {
          const list = await (await fetch(at("film"))).text();
          fetch(at(list.split("\\n")[2]));
        }</script><a href=empty>On</a>"""
    master = "#EXTM3U\n{0}160x90\nlow\n{0}1280x720\ngood\n".format("#EXT-X-STREAM-INF:BANDWIDTH=9000,RESOLUTION=")
    playlist = lambda text: Reply(text.encode(), "application/vnd.apple.mpegurl")  # noqa: E731
    pages = {
        "/": scripted(player),
        "/film": playlist(master),
        "/good": playlist("#EXTM3U\n#EXTINF:4,\ngood.ts\n#EXT-X-ENDLIST\n"),
        "/empty": scripted("<video controls></video>"),
    }
    server = capture(serve, tmp_path, pages)
    assert "/good.ts" in asked(server) and "/low" not in asked(server)
    assert ("player-empty" in notes(tmp_path)[""], "player-empty" in notes(tmp_path)["empty"]) == (False, True)


def test_what_never_ends_meets_a_stated_limit_with_the_hosts_pause_kept(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(pressing, "MAX_REPEATS", 3)
    front = """
        <button onclick="get(at('more', n++)).then((d) => say(d.text))">More & more</button>
        <button class=a onclick="alert(1); for (let i = 0; i < 500; i++) window.open(at('advert'))">Noise</button>
        <button class=b onclick="for (;;);">Freeze</button><button class=c onclick="get(at('after'))">After</button>
        <div id=feed style="padding-top: 900px"></div><p id=end>…</p>
        <script>
          let n = 0, items = 0;
          new IntersectionObserver(([seen]) => {
            if (seen.isIntersecting) feed.innerHTML += `<p style="height: 900px">Item ${"i".repeat(++items)}</p>`;
          }).observe(end);
        </script>"""
    server = capture(serve, tmp_path, {"/": scripted(front)}, delay=0.5, page_seconds=8)
    limits = {"limit:scrolling", "limit:presses", "limit:pop-ups", "limit:time"}
    assert losses(tmp_path) == limits | {"control-left:More & more", "control-left:Freeze"}
    presses = [request for request in server.log if request.target.startswith("/more")]
    assert len(presses) == 3 and all(after.began - before.ended >= 0.49 for before, after in pairwise(presses))
    assert "/after" in asked(server)
    assert "Item iiiii" in texts(tmp_path)[""]


def test_what_was_gathered_is_kept_if_the_browser_dies_half_way(serve, tmp_path, browsers):  # noqa: F811
    def kill(request):
        for browser in browsers.browsers:
            if browser.is_alive:
                os.killpg(browser.group, signal.SIGKILL)
        return data()

    front = "<button onclick=\"get(at('more', n++)).then((d) => say(d.text))\">More</button><script>let n = 0</script>"
    capture(serve, tmp_path, {"/": scripted(front), "/more/2": kill})
    assert "Answer to /more/1" in texts(tmp_path)[""]
    assert losses(tmp_path) == {"render-failed", "control-left:More"}


def test_links_that_are_buttons_and_buttons_that_are_links(serve, tmp_path):
    front = """<main id=view></main><script>
        let n = 0;
        const more = (event) => (event.preventDefault(), n < 3 && get(at("more", ++n)).then((d) => say(d.text)));
        const go = (card) => (history.pushState(0, "", at(card)), draw());
        const cards = [1, 2].map((card) => `<div style="cursor: pointer" onclick="go(${card})">Kāri ${card}</div>`);
        function draw() {
          if (location.pathname === "/") view.innerHTML = `${cards.join("")}<a href=all onclick="more(event)">Anō</a>`;
          else get(at("card") + location.pathname).then((d) => (view.textContent = d.text));
        }
        (onpopstate = draw)()</script>"""
    server = capture(serve, tmp_path, {"/": scripted(front)})
    assert {"/more/3", "/card/1", "/card/2", "/1", "/2", "/all"} <= set(asked(server))
    assert "card" not in texts(tmp_path)[""]  # it belongs to the cards' own pages
    assert losses(tmp_path) == set()


def test_a_long_page_is_scrolled_to_its_end_and_a_routes_controls_are_pressed(serve, tmp_path):
    front = """<a href="#/team">Team</a><main id=view></main>
        <div style="height: 300000px"></div><p id=end>End</p><script>
        onscroll = () => end.getBoundingClientRect().top < innerHeight && get(at("bottom"));
        (onhashchange = () => {
          const team = `<button onclick="view.innerHTML = '<a href=#/sam>On</a>'">Who</button>`;
          view.innerHTML = location.hash === "#/team" ? team : "";
          if (location.hash === "#/sam") get(at("sam")).then((d) => say(d.text));
        })()</script>"""
    server = capture(serve, tmp_path, {"/": scripted(front)})
    assert "/bottom" in asked(server)
    assert "Answer to /sam" in texts(tmp_path)[""]
    assert losses(tmp_path) == set()
