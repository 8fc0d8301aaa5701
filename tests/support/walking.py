"""Following a signed-in person's links to one staff page of each route."""

from collections import deque
from urllib.parse import urljoin, urlsplit

from axe_playwright_python.sync_playwright import Axe
from django.urls import Resolver404, resolve
from lxml import html

# Swapping the body spares each page the loading of axe. Leaving out rows that repeat halves the time of its checks.
_CHECK = """async markup => {
    const shown = new DOMParser().parseFromString(markup, "text/html");
    shown.querySelectorAll("tbody > :nth-child(n+4), option:nth-child(n+3), li:nth-child(n+4)")
        .forEach(repeat => repeat.remove());
    document.title = shown.title;
    document.body.replaceWith(shown.body);
    const {violations} = await axe.run({resultTypes: ["violations"], preload: false});
    return violations.map(found => `${found.id}: ${found.nodes[0].html}`);
}"""


def staff_pages(page):
    """The address and markup of each, from where `page` stands. No link may be refused or lead nowhere."""
    staff, waiting, seen = urljoin(page.url, "/staff/"), deque([(page.url, None)]), set()
    while waiting:
        url, linked_from = waiting.popleft()
        response = page.request.get(url, max_redirects=0)
        assert response.status < 400, f"{linked_from} links to {url}"
        if response.status != 200 or "text/html" not in response.headers["content-type"]:
            continue
        markup = response.text()
        yield url, markup
        for link in (urljoin(url, href) for href in html.fromstring(markup).xpath("//a/@href")):
            if link.startswith(staff) and (route := _route_of(link)) not in seen:
                seen.add(route)
                waiting.append((link, url))


def violations_in(page, pages):
    """What axe finds, by address. `page` must be a staff page, for its stylesheet."""
    page.evaluate(Axe().axe_script)
    return {url: found for url, markup in pages if (found := page.evaluate(_CHECK, markup))}


def _route_of(url):
    try:
        return resolve(urlsplit(url).path).view_name
    except Resolver404:
        return url
