import io

from django.core.management import call_command

from acquisition.models import Capture
from tests.support import make


def test_a_program_takes_a_site_from_nomination_to_published_record(cast, web):
    api, site = cast.api("administrator"), web()

    def post(path, **body):
        response = api.post(f"/api/v1/{path}/", body, content_type="application/json")
        assert response.status_code < 300, response.text
        return response.json()

    post("collections", slug="by-api", template="election")
    proposal = {"url": site.url(), "name": "Sample, Sam", "producer_type": "candidate", "values": {"state": "AK"}}
    nomination = post("nominations", collection="by-api", **proposal)
    assert post(f"nominations/{nomination['id']}/approve")["state"] == "approved"
    requested = post("captures", site=nomination["site"])
    assert requested["state"] == "waiting"
    assert post("captures", site=nomination["site"])["id"] == requested["id"]
    make.capture(Capture.objects.get().site)
    assert api.get("/api/v1/captures/?collection=by-api&state=finished").json()["count"] == 1
    published = post("collections/by-api/publish")
    assert [each["reason"] for each in published.pop("warnings")] == ["Its capture has not been checked yet."]
    assert published == {"published": 1, "open": 1, "closed": {}, "left_out": [], "listed": []}

    (record,) = cast.api("anonymous").get("/api/v1/records/?q=sample").json()["results"]
    assert record["title"] == "Penny Placeholder for Governor"
    assert "Alaska" in api.get(f"/api/v1/records/{record['id']}/mods/").text


def test_lists_hold_only_the_callers_collections(cast, collection, web):
    make.capture(make.approved_site(collection, web().url()))
    for name in ("sites", "nominations", "captures", "records"):
        assert cast.api("curator").get(f"/api/v1/{name}/").json()["count"] == 1
        assert cast.api("outsider").get(f"/api/v1/{name}/").json()["count"] == 0


def test_the_schema_is_valid_and_complete(db):
    schema = io.StringIO()
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=schema)
    assert "/api/v1/nominations/{id}/approve/" in schema.getvalue()
