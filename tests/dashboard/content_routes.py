from tests.support.content_routes import LINKS, URL, Reveal, shared_page

REVEALS = [Reveal("shared", LINKS, lambda client, capture: URL in client.get(shared_page(capture).link.address).text)]
