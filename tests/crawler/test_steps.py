"""A curator's steps, from what is typed to what the browser does with it."""

import argparse

import pytest

from crawler.browser import stepping
from crawler.frontier import Candidate, Hop
from crawler.step_options import add_step_arguments
from crawler.steps import BadStepError, Report, make_step, make_steps, runs_on
from tests.crawler.browsing import browsers, notes, texts  # noqa: F401
from tests.crawler.support import ENVIRONMENT, asked, crawl_command, engine_for, records
from tests.crawler.test_pressing import Site, scripted
from tests.support.members import written_to
from tests.testweb.casebook import page, prose
from tests.testweb.wire import Reply


def steps_from(*arguments):
    parser = argparse.ArgumentParser()
    add_step_arguments(parser)
    return parser.parse_args(arguments).steps


@pytest.fixture
def capture(serve, tmp_path, browsers, monkeypatch):  # noqa: F811
    monkeypatch.setattr(stepping, "FIRST_PATIENCE", 0)

    def run(pages, *arguments):
        server = serve(Site(pages))
        outcome = engine_for(server.url(), tmp_path, engine="automatic", steps=steps_from(*arguments)).run()
        return server, [Report(**report) for report in outcome.steps]

    return run


@pytest.mark.parametrize(
    ("given", "part"),
    [
        ({"action": "run"}, "action"),
        ({"action": "press", "target": " "}, "target"),
        ({"action": "press", "target": ["a"]}, "target"),
        ({"action": "press", "target": "a[b='c]", "by": "selector"}, "target"),
        ({"action": "press", "target": "More", "pages": "ht tp://"}, "pages"),
        ({"action": "type", "target": "Postcode"}, "text"),
        ({"action": "type", "target": "Your Password", "text": "secret"}, "target"),
        ({"action": "wait", "seconds": "nan"}, "seconds"),
        ({"action": "wait", "seconds": 61}, "seconds"),
    ],
)
def test_a_bad_step_names_its_part(given, part):
    with pytest.raises(BadStepError) as raised:
        make_step(given)
    assert raised.value.part == part


def test_steps_run_on_the_front_page_or_on_addresses_that_begin_so():
    front = Candidate("http://a.example/", "http://a.example/")
    others = ["http://www.a.example/news/1", "http://a.example/newsletter", "http://b.example/news/"]
    pages = [front, *(front.onward(url, Hop.LINK) for url in others)]
    steps = make_steps([{"action": "wait", "seconds": 1, "pages": on} for on in ("", "/news", "b.example/news/", "/")])
    assert [[index for index, each in enumerate(pages) if runs_on(step, each)] for step in steps] == [
        [0],
        [1],
        [3],
        [0, 1, 2],
    ]
    assert make_steps(steps) == steps


def test_steps_press_and_type_what_the_general_rules_leave_but_change_nothing(capture, tmp_path):
    front = """
        <p>Report cards</p><div id=host></div><iframe src=/framed></iframe>
        <label>Région <select id=region><option>Choose<option>North Shore</select></label>
        <input id=code placeholder="Your postcode"><button onclick="get(at('ward', region.value, code.value))
            .then((d) => say(d.text))">Go</button>
        <form action=/find>Search <input name=q></form>
        <form action=/guests><input name=message aria-label=Greeting></form>
        <form action=/book method=post><input name=n><button>Send</button></form><input type=password id=pin>
        <button id=like onclick="post('like', {id: 1})">Like</button>
        <script>
        const root = host.attachShadow({ mode: "closed" });
        root.innerHTML = "<button style='text-transform: uppercase'><b>Report</b>&nbsp;cards…</button>";
        let left = 3;
        root.firstChild.onclick = async () => {
          say((await get(at("cards", left))).text);
          if (!--left) root.firstChild.remove();
        };
        </script>"""
    framed = "<button onclick=\"get(at('lists')).then((d) => say(d.text))\">Vote</button>"
    server, reports = capture(
        {"/": scripted(front), "/framed": scripted(framed), "/find": page(f"<p>{prose(2)}")},
        *("--press-until-gone", "report cards", "--press", "Vote"),
        *("--type", "region", "north shore", "--type", "postcode", "4021", "--press", "Go"),
        *("--type-and-enter", "Search", "tram & bus", "--press", "Send", "--press", "css:#like"),
        *("--type", "css:#pin", "1234", "--press", "\"]); alert('no such", "--press", "css:a >> b", "--wait", "0.1"),
        *("--type-and-enter", "Greeting", "Hello"),
    )
    cards, vote, _region, _code, go, search, send, like, *_, greeting = reports
    assert (cards.presses, cards.requests, vote.requests, go.requests, go.words) == (3, 3, 1, 1, 3)
    assert search.led_to == server.url("/find?q=tram+%26+bus") and "find?q=tram+%26+bus" in notes(tmp_path)
    assert (send.refused, like.refused, greeting.refused) == (1, 1, 1) and "Hello" not in str(asked(server))
    assert {request.method for request in server.log} == {"GET"}
    assert [report.problem for report in reports] == [""] * 8 + ["password", "not-found", "bad-selector", "", ""]
    assert all(words in texts(tmp_path)[""] for words in ("/cards/1", "/lists", "/ward/North%20Shore/4021"))


@pytest.mark.parametrize(
    "gate",
    [
        pytest.param(
            "<button onclick=\"document.cookie = 'age=1'; location.reload()\">I am 18 or older</button>",
            marks=pytest.mark.long,
        ),
        "<form action=/age><input type=hidden name=over value=18><button>I am 18 or older</button></form>",
    ],
)
def test_a_step_lifts_a_gate_for_the_whole_site(capture, tmp_path, gate):
    def gated(markup):
        shut = page(f"<p>{prose(1)}<a href=/wines>Wines</a>{gate}")
        return lambda request: page(markup) if "age=1" in request.headers.get("cookie", "") else shut

    pages = {
        "/": gated("<h1>The cellar door</h1><a href=/beers>Beers</a>"),
        "/wines": gated("Merlot"),
        "/beers": gated("Porter"),
        "/age": Reply(status="302 Found", headers={"Location": "/", "Set-Cookie": "age=1; Path=/"}),
    }
    _server, [report] = capture(pages, "--press", "I am 18")
    bodies = b" ".join(record.payload for record in records(tmp_path))
    assert b"Merlot" in bodies and b"Porter" in bodies
    assert texts(tmp_path)[""].strip().startswith("The cellar door")
    assert report.cookies and report.links and not report.led_to


def test_pages_with_steps_are_rendered_though_unlinked_and_a_limit_is_named(capture, tmp_path, monkeypatch):
    monkeypatch.setattr(stepping, "MAX_PRESSES", 2)
    endless = "<button onclick=\"get(at('part', window.n = (window.n ?? 0) + 1))\">Order</button>"
    pages = {"/": page(f"<p>{prose(1)}"), "/news/": scripted(endless)}
    _server, [report] = capture(pages, "--steps-on", "/news/", "--press-until-gone", "Order")
    assert (report.pages, report.presses, report.problem) == (1, 2, "step-presses")
    assert {"limit:step-presses", "rendered"} <= notes(tmp_path)["news/"]


@pytest.mark.long
def test_a_step_may_name_a_consent_wall_and_what_steps_reveal_is_pressed_after_reloads(capture, tmp_path):
    front = """
        <div id=wall role=dialog style="position: fixed; inset: 0; background: white">We use cookies on this site.
        <button onclick="wall.remove()">Accept all</button></div>
        <input aria-label=Ward onchange="get(at('ward', this.value)).then(show)"><div id=out></div>
        <script>
        const ask = (name) => `onclick="get(at('${name}')).then((d) => out.textContent = d.text)"`;
        const show = () => out.innerHTML = `<button ${ask("maps")}>Maps</button><button ${ask("times")}>Times</button>`;
        </script>"""
    _server, reports = capture({"/": scripted(front)}, "--press", "Accept all", "--type-and-enter", "Ward", "7")
    assert [(report.found, report.problem) for report in reports] == [(1, ""), (1, "")]
    assert {"ward/7", "maps", "times"} <= notes(tmp_path).keys()


@pytest.mark.long
def test_a_gate_that_redirects_is_lifted(capture, tmp_path):
    def front(request):
        if "age=1" in request.headers.get("cookie", ""):
            return page(f"<p>{prose(2)}<a href=/wines>Wines</a>")
        return Reply(status="302 Found", headers={"Location": "/gate"})

    gate = f"<p>{prose(1)}</p><button onclick=\"document.cookie = 'age=1'; location = '/'\">Yes</button>"
    capture({"/": front, "/gate": page(gate), "/wines": page("Merlot")}, "--press", "Yes")
    assert "wines" in notes(tmp_path)


@pytest.mark.long
@pytest.mark.usefixtures("browsers")
def test_the_command_lifts_a_gate_and_it_stays_lifted_after_a_pause(serve, tmp_path):
    def gated(markup):
        shut = page(f"<p>{prose(1)}<button onclick=\"document.cookie = 'age=1'; location.reload()\">I am 18</button>")
        return lambda request: page(markup) if "age=1" in request.headers.get("cookie", "") else shut

    second = gated(f"{prose(3)}<a href=/2>On</a>")
    pages = {"/": gated(f"{prose(2)}<a href=/1>On</a>"), "/1": second, "/2": gated("Merlot")}
    url = serve(pages).url()
    options = ("--out", tmp_path / "whole", "--delay", 0, "--press", "I am 18")
    ran = crawl_command(url, *options, env=ENVIRONMENT | {"GLEANERY_BROWSERS": "1"})
    assert "Step 1: found on 1 of 1" in ran.stderr and b"Merlot" in written_to(tmp_path / "whole")

    folder = tmp_path / "paused"
    settings = {"engine": "automatic", "steps": steps_from("--press", "I am 18")}
    first = engine_for(url, folder, **settings)
    pages["/1"] = lambda request: first.stop() or second(request)
    assert first.run().interrupted and b"Merlot" not in written_to(folder)
    assert engine_for(url, folder, **settings).run().steps[0]["found"] and b"Merlot" in written_to(folder)
