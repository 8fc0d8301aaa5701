import pypdfium2
import requests

from demo.curation import add_nominations
from demo.web import fictional_web


def test_the_demos_waiting_nominations_are_served_by_the_demo_itself(collection, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    with fictional_web() as sites, requests.Session() as session:
        session.trust_env = False
        add_nominations(collection, sites)
        urls = list(collection.sites.values_list("url", flat=True))
        assert all(url.startswith("http://127.0.0.1:") for url in urls)
        assert [session.get(url, timeout=10).status_code for url in urls] == [200] * 7
        site = next(site for site in sites if "leaflet" in site.details)
        leaflet = pypdfium2.PdfDocument(session.get(f"{site.url}leaflet.pdf", timeout=10).content)
        assert site.details["issues"][0] in leaflet[0].get_textpage().get_text_bounded()
