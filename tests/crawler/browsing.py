"""A single-page application to capture, and a pool of browsers for one test module."""

import json
from pathlib import Path

import pytest

from crawler.browser import pool
from crawler.content.renderings import MENUS
from crawler.log import read_log
from tests.crawler.support import records
from tests.support.needs import program
from tests.testweb.casebook import css, js, page
from tests.testweb.wire import Reply

SHELL = page("<!doctype html><link rel=stylesheet href=/app.css><div id=root></div><script src=/app.js></script>")
APP = """
const api = (...parts) => ["", "api", ...parts].join("/");
const get = (...request) => fetch(...request).then((response) => response.json());
const views = {
  "/": async () => {
    const home = await get(api("home") + "?_=" + Date.now());
    return `<h1>${home.title}</h1><img src="/i/${home.picture}"><div style="height: 2500px"></div>
            <img loading="lazy" src="/i/${home.lazy}" width="9" height="9"><p id="more"></p>`;
  },
  "/issues": async () => {
    const ask = (topic) => get(api("query"), { method: "POST", body: JSON.stringify({ topic }) });
    return (await Promise.all(["water", "roads"].map(ask))).map((answer) => `<h1>${answer.text}</h1>`).join("");
  },
};
async function show() {
  const inner = location.hash ? (await get(api(location.hash.slice(2)))).text : await views[location.pathname]();
  document.title = `Penny at ${location.pathname}`;
  root.innerHTML = `<nav><a href="/">Home</a> <a href="/issues">Issues</a> <a href="/#/team">Team</a></nav>${inner}`;
  if (!window.more) return;
  new IntersectionObserver(async ([seen]) => {
    if (seen.isIntersecting && !more.textContent) more.textContent = (await get(api("more"))).text;
  }).observe(more);
}
addEventListener("click", (event) => {
  event.preventDefault();
  history.pushState(null, "", event.target.href);
  show();
});
addEventListener("popstate", show);
show();
"""
ANSWERS = {"water": "Cleaner aquifers", "roads": "Fewer potholes"}


def data(**values):
    return Reply(json.dumps(values).encode(), "application/json")


def notes(folder):
    return {line.url.split("/", 3)[3]: set(line.annotations) for line in read_log(folder)}


def texts(folder):
    found = (record for record in records(folder) if record.rec_type == "resource")
    named = {record.rec_headers["WARC-Target-URI"]: record.payload for record in found}
    shown = {name: text.decode().partition(MENUS)[0] for name, text in named.items() if name.startswith("urn:text:")}
    return {name.split("/", 3)[3]: text for name, text in shown.items()}


def picture(colour):
    shape = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="900" height="500"><path d="M0 0h900v500H0z" fill="{colour}"/>'
    )
    return Reply(f"{shape}</svg>".encode(), "image/svg+xml")


class Application(dict):
    """Replies by target, whatever its query."""

    def __init__(self):
        self.update(
            {
                "/": SHELL,
                "/issues": SHELL,
                "/app.js": js(APP),
                "/app.css": css("body { background: #fdf6e3; font-family: sans-serif }"),
                "/api/home": data(title="Vote for the quagga", picture="hero", lazy="late"),
                "/api/more": data(text="Scrolled wombats"),
                "/api/team": data(text="Sam Sample, treasurer"),
                "/api/query": lambda request: data(text=ANSWERS[json.loads(request.body)["topic"]]),
                "/i/hero": picture("teal"),
                "/i/late": picture("gold"),
            }
        )

    def get(self, target, default=None):
        return super().get(target.partition("?")[0], default)


@pytest.fixture(scope="module")
def browsers():
    program("chromium", "chromium-browser", "google-chrome")
    yield pool.for_captures()
    pool.for_captures().close()


def processes_of(browser):
    """The living processes that were started for it, whatever their group: each names its folder."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if browser._folder.encode() in (folder / "cmdline").read_bytes() + (folder / "environ").read_bytes():
                found.append(int(folder.name))
        except OSError:
            continue
    return found
