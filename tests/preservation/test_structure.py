from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from preservation.models.packages import PageMap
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


@pytest.mark.both_databases
@pytest.mark.parametrize("at_once", [1, 200], ids=["by-a-worker", "in-the-request"])
def test_a_map_that_keeps_failing_is_given_up_for_a_day(collection, cast, web, settings, monkeypatch, at_once):
    monkeypatch.setattr(page_maps, "AT_ONCE", at_once)
    capture = make.capture(make.approved_site(collection, web().url()))
    path = settings.CAPTURES_DIR / capture.files.get().name
    away = path.rename(path.with_name("away"))
    staff, api, address = cast.client("reviewer"), cast.api("reviewer"), f"/staff/captures/{capture.pk}/structure/"
    assert "<progress" in staff.get(address).text
    with time_machine.travel(timezone.now()) as clock:
        for _hour in range(6):
            tasks.map_structures()
            clock.shift(timedelta(hours=1))
        assert PageMap.objects.get().attempt == page_maps.RETRY.max_tries
        page = staff.get(address).text
        assert "could not be read" in page and "every 2s" not in page
        assert staff.get(f"{address}1/").url == address
        refusal = api.get(f"/api/v1/captures/{capture.pk}/pages/")
        assert refusal.status_code == 400 and "could not be read" in refusal.json()["detail"]

        away.rename(path)
        clock.shift(timedelta(days=1))
        tasks.tidy_packages()
        page_maps.pages_of(capture)
        tasks.map_structures()
        assert page_maps.pages_of(capture).exists()
