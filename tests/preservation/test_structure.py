from preservation.packages import tasks
from preservation.structure import page_maps
from tests.preservation.packaging import varied_site
from tests.support import make


def test_staff_follow_a_captures_pages_requisites_and_links(collection, cast, web, monkeypatch):
    server = web(varied_site())
    capture = make.capture(make.approved_site(collection, server.url()))
    staff, api, address = cast.client("reviewer"), cast.api("reviewer"), f"/staff/captures/{capture.pk}/structure/"
    assert address in staff.get(capture.get_absolute_url()).text
    assert "Front &amp; &lt;centre&gt;" in staff.get(address).text

    def listed():
        pages = api.get(f"/api/v1/captures/{capture.pk}/pages/").json()["results"]
        counts = ("title", "depth", "requisite_count", "missing_count", "link_count", "inbound_count")
        return pages[0]["id"], [tuple(page[name] for name in counts) for page in pages]

    front, rows = listed()
    assert rows == [
        ("Front & <centre>", 0, 3, 1, 2, 1),
        ("Wählen", 1, 2, 0, 2, 1),
        ("Quagga", 2, 2, 0, 1, 1),
        ("Deep", 3, 0, 0, 0, 1),
    ]
    text = staff.get(f"{address}{front}/").text
    assert all(each in text for each in ("a.gif", "gone.gif", "paper.pdf", "Wählen", "http://127.0.0.2:9/"))
    assert "Wählen" not in staff.get(f"{address}?only=incomplete").text

    monkeypatch.setattr(page_maps, "AT_ONCE", 1)  # a large capture, which has changed
    capture.resources.filter(url__endswith="/secret").delete()
    assert "<progress" in staff.get(address).text
    assert api.get(f"/api/v1/captures/{capture.pk}/pages/").status_code == 202
    tasks.map_structures()
    assert listed()[1][-1] == ("Deep", None, 0, 0, 0, 0)
