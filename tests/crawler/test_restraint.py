"""A capture changes nothing on a site, and spends little on what no reader sees."""

import json

import pytest

from crawler import rules
from crawler.browser import chromium
from crawler.log import read_log
from tests.crawler.support import asked, engine_for, linking, rules_in
from tests.testweb.casebook import GIF, js, page, prose, redirect, xml
from tests.testweb.wire import NOT_FOUND, Reply

PICTURE = Reply(GIF, "image/gif")


def count(server, text):
    return sum(text in target for target in asked(server))


def tidied(request):
    return NOT_FOUND if request.target.endswith("/") else redirect(f"/gone{hash(request.target)}/")


def naming(names):
    return {"/": page('<script src="/app.js"></script><a href="/later">Later</a>'), "/app.js": js(json.dumps(names))}


@pytest.mark.parametrize("answer", [NOT_FOUND, page("<p>Welcome<script>a = 'in/b.js'</script>"), redirect("/"), tidied])
def test_wrong_guesses_stop_while_right_ones_and_real_embeds_are_fetched(serve, tmp_path, answer):
    wrong = [f"signs/{n}.png" for n in range(300)] + [f"flags/{n}/{n}.svg" for n in range(100)]
    right = {f"/photos/{n}.png": PICTURE for n in range(30) if n % 7 != 3}
    pages = naming(wrong + [f"/photos/{n}.png" for n in range(30)]) | right
    pages["/"] = page(pages["/"].body.decode() + '<link rel=stylesheet href="/a.css">')
    pages |= {"/a.css": Reply(b"p{b:url(signs/201.png)}", "text/css"), "/later": page('<img src="signs/200.png">')}
    server = serve(pages | {"/robots.txt": NOT_FOUND, "*": answer})
    engine_for(server.url(), tmp_path).run()
    assert count(server, "/signs/") <= 12
    assert count(server, "/flags/") <= 22
    assert count(server, "/in/") <= 2
    assert {*right, "/signs/200.png", "/signs/201.png"} <= set(asked(server))
    assert rules_in(tmp_path)[server.url("/signs/99.png")] == "guesses-missed"


@pytest.mark.parametrize("folder", ["photos", "moved"])
def test_guesses_are_taken_up_again_if_a_later_one_is_right(serve, tmp_path, folder):
    pictures = {f"/photos/{n}.png": PICTURE for n in range(8, 40)}
    moved = {f"/moved/{n}.png": redirect(f"/photos/{n}.png") for n in range(40)}
    server = serve(naming([f"/{folder}/{n}.png" for n in range(40)]) | pictures | moved)
    engine_for(server.url(), tmp_path).run()
    assert set(pictures) <= set(asked(server))


def test_twins_for_programs_are_left_out_and_feeds_for_readers_are_kept(serve, tmp_path):
    def post(n):
        head = f"""<link rel=shortlink href="/?p={n}"><link rel=alternate type="application/json" href="/api/{n}">
            <link rel=alternate type="text/xml+oembed" href="/oembed?n={n}">
            <link rel=alternate hreflang=cy href="/cy{n}">
            <link rel=search type="application/opensearchdescription+xml" href="/find.xml">
            <link rel=alternate type="application/rss+xml" title="Kommentare" href="/k/{n}">
            <link rel=alternate type="application/atom+xml" title="Sylwadau" href="/s/{n}">"""
        seen = '<a href="/k/7">Follow the comments</a>' * (n == 9)
        return Reply(f"{head}<p>{prose(n)}{seen}".encode(), headers={"Link": '</api/>; rel="https://api.example/"'})

    posts = {f"/post{n}": post(n) for n in range(30)}
    front = page('<link rel=alternate type="application/rss+xml" href="/feed">' + linking(*posts).body.decode())
    server = serve({"/": front, "*": xml("<rss/>"), **posts})
    wanted = rules.make_rule("include", "prefix", server.url("/api/3"), "site")
    engine_for(server.url(), tmp_path, rules=[wanted], learn_traps=False).run()
    others = {target for target in asked(server) if not target.startswith(("/post", "/cy", "/s/"))}
    assert others == {"/robots.txt", "/", "/feed", "/k/7", "/api/3", "/find.xml"}
    assert (count(server, "/cy"), count(server, "/s/")) == (30, 20)
    assert set(rules_in(tmp_path).values()) == {"unseen"}


def test_a_wikis_tools_are_sampled_and_its_articles_and_histories_are_kept(serve, tmp_path):
    def wiki(request):
        is_tool = "action=h" in request.target or "Spezial" in request.target or "oldid" in request.target
        return page("<meta name=robots content=noindex>" * is_tool + prose(hash(request.target)))

    forms = ["/w?t={}&action=edit", "/w?t={}&oldid=1", "/w/Spezial:Linkliste/{}", "/w/{}?replytocom=4"]
    kept = ["/w/{}", "/w?t={}&action=history", "/w?t={}&action=info", "/recipes?diff={}"]
    server = serve({"/": linking(*(form.format(n) for n in range(12) for form in forms + kept)), "*": wiki})
    engine_for(server.url(), tmp_path).run()
    assert [sum(form.format(n) in asked(server) for n in range(12)) for form in forms + kept] == [2] * 4 + [12] * 4


def test_a_tool_view_gets_no_turn_in_the_browser(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(chromium, "absence", lambda: "None is installed.")
    targets = ["/w?action=edit", "/w/Special:Log", "/w?action=history"]
    server = serve({"/": linking(*targets), "*": page("<meta name=robots content=noindex><script>go()</script>")})
    engine_for(server.url(), tmp_path, engine="automatic").run()
    assert [line.url for line in read_log(tmp_path, "no-browser") if "/w" in line.url] == [server.url(targets[2])]


def test_nothing_that_acts_is_requested_and_pages_with_such_names_are(serve, tmp_path):
    front = """<button onclick="fetch('/donate?sum=' + 25)"></button><b onclick="fetch('/no1.php?id=3')"></b>
        <b onclick="cefnogi('/no2.php?id=3')"></b><b onclick="location.href='/vote?for=3'"></b>
        <button data-url="/no3.aspx?id=3"></button><script>var settings = {endpoint: "/no4.php?x=1"}</script>
        <script>var a = "/no5.php?id=3"; $.post(a)</script><script>var b = "/like.php"</script>
        <a href="/no6" data-method="post">Go</a><a href="/no7?_wpnonce=1f">Go</a><a href="/?add-to-cart=7">Buy</a>
        <a href="/logout">Out</a><a href="/comments/3/report" rel=nofollow>Rhoi gwybod</a>
        <a href="/posts/3" data-turbo-method="delete">Delete</a><a href="/posts/3">A post</a>
        <a href="/donate/">Donate</a><a href="/news/why-we-vote">Vote</a><b onclick="popUp('/photo.php?id=3')"></b>
        <script>var menu = ["/sign.html", "/index.php?page=3"]</script>"""
    server = serve({"/": page(front)})
    engine_for(server.url(), tmp_path).run()
    pages = {"/posts/3", "/donate/", "/news/why-we-vote", "/photo.php?id=3", "/sign.html", "/index.php?page=3"}
    assert set(asked(server)) == {"/robots.txt", "/", *pages}
    assert rules_in(tmp_path)[server.url("/no6")] == "action"
