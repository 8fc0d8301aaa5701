"""Every page and GET route in an archive of 50,000 sites and 1,000,000 resources.

    python benchmarks/scale.py [embedded] [shared] [--sites 50000] [--keep DIR] [--only PATTERN] [--embargo]

Whole requests to `gleanery web`, one at a time: anonymous, as a curator (or else an administrator) and, for the API and
WASAPI, as a partner or an outside agent. A list is also asked for a later page, in each order and with each filter. A
request that is not quick is made three times, and the median counts. Needs Linux; `shared` needs PostgreSQL and Redis.
Exits with 1 if anything but a download takes over 500 ms, or fails.
"""

import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import requests
from selectolax.lexbor import LexborHTMLParser

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import costs
from benchmarks.setups import inside, installation, parser_for
from tests.support.archive import Archive

MOST_MS, QUICK_MS = 500, 300
MOST_OPTIONS = 8  # of one filter: of a longer list, only the first and last are tried
WORDS = "ba"  # in one name in twenty
# Their time grows with what they hold, so only the wait for the first byte is given.
DOWNLOADS = re.compile(
    r"export|api:export|.*(_file|download|download_package|capture_mets|structure-mets|sample-frame|xlsx)"
)


class Timing(NamedTuple):
    ms: float
    cpu_ms: float
    status: int
    name: str
    who: str
    path: str


class Timer:
    def __init__(self, archive: Archive, plan: dict[str, Any]) -> None:
        self.timings: list[Timing] = []
        self._archive, self._people, self._collection = archive, plan["people"] | {"anonymous": {}}, plan["collection"]
        self._session = requests.Session()
        self._session.trust_env = False
        self._schema = self._get(archive.url + "/api/v1/schema/?format=json", "cora").json()["paths"]

    def time_route(self, route: dict[str, Any]) -> None:
        is_api = route["name"].startswith(("api:", "preservation:wasapi"))
        for path in route["paths"]:
            is_public = self._time_all(route, "anonymous", path).status_code == 200
            if route["is_replay"]:
                continue
            if self._time_all(route, "cora", path, vary=not is_public).status_code in (403, 404):
                self._time_all(route, "administrator", path)
            if is_api:
                self._time_all(route, "agent" if route["name"].startswith("api:agent-") else "partner", path)

    def _time_all(self, route: dict[str, Any], who: str, path: str, *, vary: bool = True) -> requests.Response:
        reply = self._time(route, who, path)
        if vary and reply.status_code == 200 and not DOWNLOADS.fullmatch(route["name"]):
            is_json = "json" in reply.headers.get("Content-Type", "")
            for query in self._api_queries(path, reply.json()) if is_json else page_queries(reply.text):
                self._time(route, who, f"{path}{'&' if '?' in path else '?'}{urlencode(query)}")
        return reply

    def _time(self, route: dict[str, Any], who: str, path: str) -> requests.Response:
        origin, tries = self._archive.replay_url if route["is_replay"] else self._archive.url, []
        while not tries or (tries[0][0] > QUICK_MS and len(tries) < 3 and tries[-1][0] < 10 * MOST_MS):
            cpu, began = costs.cpu_seconds(), time.perf_counter()
            with self._get(origin + path, who, stream=bool(DOWNLOADS.fullmatch(route["name"]))) as reply:
                tries.append((1000 * (time.perf_counter() - began), 1000 * (costs.cpu_seconds() - cpu)))
        ms, cpu_ms = map(statistics.median, zip(*tries, strict=True))
        self.timings.append(Timing(ms, cpu_ms, reply.status_code, route["name"], who, path))
        return reply

    def _get(self, url: str, who: str, **options: Any) -> requests.Response:
        self._session.cookies.clear()
        return self._session.get(url, headers=self._people[who], allow_redirects=False, timeout=300, **options)

    def _api_queries(self, path: str, content: Any) -> Iterator[dict[str, object]]:
        """By the schema."""
        if isinstance(content, dict) and content.get("next") and "?" not in path:
            yield dict(parse_qsl(urlsplit(content["next"]).query))
        known = {"q": WORDS, "collection": self._collection, "changed_since": time.strftime("%Y-%m-01T00:00:00Z")}
        for parameter in self._schema.get(path, {}).get("get", {}).get("parameters", ()):
            name, kind = parameter["name"], parameter["schema"].get("items", parameter["schema"])
            choices = [known[name]] if name in known else kind.get("enum", ["true"] * (kind.get("type") == "boolean"))
            yield from ({name: choice} for choice in choices[:2] if name != "format")


def page_queries(page: str) -> Iterator[dict[str, object]]:
    """What a page's own pager, column headings and filters offer."""
    tree = LexborHTMLParser(page)
    if tree.css_first(".pager"):
        yield {"page": 10**6}
    for link in tree.css("thead a[href*='sort=']"):
        yield {"sort": re.findall(r"sort=([^&#]*)", link.attributes["href"] or "")[0]}
    if tree.css_first("main form[method=get] input[name=q]"):
        yield {"q": WORDS}
    for select in tree.css("main form[method=get] select[name]"):
        values = [value for option in select.css("option") if (value := option.attributes.get("value"))]
        chosen = values if len(values) <= MOST_OPTIONS else [values[0], values[-1]]
        yield from ({str(select.attributes["name"]): value} for value in chosen)


def report(setup: str, routes: list[dict[str, Any]], timings: list[Timing], shown: int) -> bool:
    pages = sorted((each for each in timings if not DOWNLOADS.fullmatch(each.name)), reverse=True)
    over, failed = [each for each in pages if each.ms > MOST_MS], [each for each in timings if each.status == 500]
    answers = {route["name"]: {each.status for each in timings if each.name == route["name"]} for route in routes}
    served = [each.ms for each in pages if each.status == 200]
    print(
        f"\n{setup}: {len(served):,} pages of {sum(200 in found for found in answers.values())} routes, median", end=" "
    )
    print(f"{statistics.median(served or [0]):.0f} ms; {len(over)} over {MOST_MS} ms; {len(failed)} server errors\n")
    slowest = sorted({each.name: each for each in reversed(pages)}.values(), reverse=True)
    downloads = {each.name: each for each in sorted(timings) if DOWNLOADS.fullmatch(each.name) and each.status == 200}
    for title, rows in {
        "The slowest request of a route": slowest[: max(shown, len({each.name for each in over}))],
        "A download, to its first byte": list(downloads.values()),
        "A server error": failed,
    }.items():
        if rows:
            print(f"| {title} | As | Time | CPU time |\n|---|---|---|---|")
            print(*(f"| {r.path} | {r.who} | {r.ms:,.0f} ms | {r.cpu_ms:,.0f} ms |" for r in rows), "", sep="\n")
    others = (f"{name} ({max(found)})" for name, found in answers.items() if found and not found & {200, 405})
    print("Timed, but never answered 200:", ", ".join(others) or "none")
    print("No address could be made for:", ", ".join(name for name, found in answers.items() if not found) or "none")
    return not over and not failed


def measure(setup: str, options: Any) -> bool:
    folder = options.keep and options.keep.resolve() / setup
    with installation(setup, folder, GLEANERY_API_PER_MINUTE="0") as archive:
        archive.environment["GLEANERY_REPLICAS"] = str(archive.folder / "replica")
        if not (built := archive.folder / "built").exists():
            code = f"from benchmarks.scale_data import build; build({options.sites})"
            build = [*archive.command, "shell", "-v0", "-c", code]
            subprocess.run(build, env=archive.environment, stdout=sys.stderr, check=True)
            built.touch()
        inside(archive, "scale_addresses", f"set_closures({options.embargo})")
        plan = json.loads(inside(archive, "scale_addresses", "describe()"))
        routes = [route for route in plan["routes"] if re.search(options.only, route["name"])]
        timer = Timer(archive.serve("web"), plan)
        for route in routes:
            timer.time_route(route)
        if folder:
            (folder / "timings.json").write_text(json.dumps(timer.timings))
    return report(setup, routes, timer.timings, options.shown)


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--sites", type=int, default=50_000, help="at least 500")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the archive here, unless it is here already")
    parser.add_argument("--only", default="", metavar="PATTERN", help="the routes whose names match")
    parser.add_argument(
        "--embargo", action="store_true", help="with a rolling embargo, and a takedown within the largest capture"
    )
    parser.add_argument("--shown", type=int, default=15, metavar="N", help="how many of the slowest routes to print")
    options = parser.parse_args()
    met = [measure(setup, options) for setup in options.runs]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
