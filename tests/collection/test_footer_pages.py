"""The privacy and accessibility pages."""

import pytest

from collection.models import AuditEntry, FooterPage

SETTINGS = "/staff/administration/settings/"


def save(cast, kind, **values):
    data = {f"{kind}-{name}": value for name, value in values.items()}
    return cast.client("administrator").post(SETTINGS, data | {"action": kind})


def test_an_administrator_writes_one_links_the_other_and_takes_them_away(cast, reader, replay):
    assert "Privacy" not in reader.get("/").text and reader.get("/about/privacy/").status_code == 404
    save(cast, "privacy", text="We keep **no** <script>names</script>.")
    save(cast, "accessibility", url="library.example/access")
    for page in (reader.get("/"), reader.get("/nothing/"), replay.get("/web/")):
        assert '<a href="http://localhost:8000/about/privacy/">Privacy</a>' in page.text
        assert '<a href="https://library.example/access">Accessibility</a>' in page.text
    assert "<strong>no</strong> &lt;script&gt;" in reader.get("/about/privacy/").text
    assert AuditEntry.objects.filter(action="footer-page-added").count() == 2
    save(cast, "privacy", text="")
    assert "Privacy" not in reader.get("/").text and "Accessibility" in reader.get("/").text


@pytest.mark.parametrize("values", [{"url": "javascript:alert(1)"}, {"url": "https://a.example/", "text": "Both"}])
def test_a_bad_address_is_refused_beside_its_field(cast, values):
    assert 'id="id_privacy-url_error"' in save(cast, "privacy", **values).text
    assert not FooterPage.objects.exists()


def test_a_program_sets_them_too(cast, reader):
    api, route = cast.api("administrator"), "/api/v1/footer-pages/"

    def patch(kind, **values):
        return api.patch(f"{route}{kind}/", values, "application/json")

    assert patch("privacy", text="No names.").json()["text"] == "No names."
    assert "No names." in reader.get("/about/privacy/").text
    assert AuditEntry.objects.filter(action="footer-page-added").count() == 1
    assert patch("privacy", url="https://a.example/").status_code == 400  # it has a text
    assert patch("accessibility", url="ftp://a.example/").status_code == 400
    assert patch("other", text="Words").status_code == 404
    assert api.get(f"{route}accessibility/").json() == {"kind": "accessibility", "url": "", "text": ""}
