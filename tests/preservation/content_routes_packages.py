from preservation.packages.tasks import build_packages
from tests.support.content_routes import PARTNERS, STAFF_PAGES, URL, Reveal, finds
from tests.support.make import body


def harvests(client, capture):
    """The list and the download start from one queryset."""
    file = capture.files.get()
    return client.get(f"/wasapi/v1/webdata/{file.pk}/{file}").status_code == 200


def packages(client, capture):
    order = client.post("/api/v1/packages/", {"collection": "vote", "format": "wacz", "capture": capture.pk})
    if order.status_code != 202:
        return False
    build_packages()
    return b".warc.gz" in body(client.get(f"/api/v1/packages/{order.json()['id']}/download/"))


REVEALS = [
    Reveal("preservation:wasapi_file", PARTNERS, harvests),
    Reveal("api:package-download", PARTNERS, packages),
    Reveal("preservation:structure", STAFF_PAGES, finds(URL, "/staff/captures/{capture.pk}/structure/")),
]
