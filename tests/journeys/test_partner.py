"""A partner's whole job, over real HTTP: from a token made in the browser to WARC files and MODS."""

import hashlib
import io
from concurrent.futures import ThreadPoolExecutor

import requests
from playwright.sync_api import expect
from warcio.archiveiterator import ArchiveIterator

from tests.catalog.schemas import texts, valid
from tests.support.browser import assert_accessible
from tests.support.needs import eventually

BEGIN = """
from collection.accounts.tokens import create_token
from collection.lifecycle import create_collection
collection = create_collection("vote", "Test Election", template="election")
for role in ("partner", "curator"):
    user = User.objects.create_user(role, password="a long test password")
    user.roles.create(collection=collection, name=role)
print(create_token(user, "Curating"))
"""


def caller(archive, token):
    def call(method, address, body=None, status=200):
        url = address if "://" in address[:8] else f"{archive.url}/api/v1/{address}"
        with requests.Session() as session:
            session.trust_env = False
            reply = session.request(method, url, json=body, headers={"Authorization": f"Token {token}"}, timeout=120)
        assert reply.status_code == status, reply.text
        return reply.json() if "json" in reply.headers["Content-Type"] else reply.content

    return call


def token_from(page, archive):
    page.goto(f"{archive.url}/staff/")
    page.get_by_label("User name").fill("partner")
    page.get_by_label("Password").fill("a long test password")
    page.get_by_role("button", name="Sign in").click()
    page.locator("main a[href='/staff/tokens/']").first.click()
    page.get_by_label("Name", exact=True).fill("Harvester")
    expect(page.get_by_label("Test Election")).to_be_checked()
    page.get_by_label("Read and write").check()
    page.get_by_role("button", name="Make a token").click()
    secret = page.locator("#secret").inner_text()
    assert_accessible(page)
    return secret


def test_a_partner_goes_from_token_to_nomination_to_warc_and_mods(archive, page, web):
    curator = caller(archive, archive.run("shell", "-v0", "-c", BEGIN).stdout.strip())
    archive.serve()
    url, loaded = web().url(), []
    partner = caller(archive, token_from(page, archive))

    page.on("request", lambda request: loaded.append(request.url))
    page.get_by_role("link", name="Read the API reference").click()
    page.get_by_role("navigation", name="API reference").get_by_role("link", name="Partners").click()
    expect(page.get_by_text(f"curl {archive.url}/api/v1/partner/sites/ID/")).to_be_visible()
    assert_accessible(page)
    assert loaded and all(address.startswith(f"{archive.url}/") for address in loaded)

    field = partner("GET", "fields/?collection=vote&producer_type=candidate")["results"][0]
    term = partner("GET", f"terms/?vocabulary={field['vocabulary']}")["results"][0]
    values = {field["key"]: term["label"]}
    site = {"url": url, "name": "Placeholder, Penny", "producer_type": "candidate", "values": values}
    request = {"collection": "vote", "nominations": [site, {"url": "not an address"}]}
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: partner("POST", "nominations/bulk/", request), range(4)))
    assert sorted((reply["created"], reply["existing"], reply["refused"]) for reply in replies) == [
        *[(0, 1, 1)] * 3,
        (1, 0, 1),
    ]
    nomination = partner("POST", "nominations/", {"collection": "vote", **site})
    assert not nomination["is_new"] and partner("GET", "nominations/")["count"] == 1
    partner("POST", f"nominations/{nomination['id']}/approve/", status=403)

    curator("PATCH", f"nominations/{nomination['id']}/", {"profile": {"delay": 0}})
    curator("POST", f"nominations/{nomination['id']}/approve/")
    asked = curator("POST", "captures/", {"site": nomination["site"]}, status=202)
    eventually(lambda: curator("GET", f"captures/{asked['id']}/")["state"] == "finished", 180)
    assert partner("GET", f"nominations/{nomination['id']}/")["state"] == "approved"
    assert partner("GET", "partner/captures/")["count"] == 0  # nothing is open before the launch
    curator("POST", "collections/vote/publish/")

    capture = partner("GET", f"partner/captures/?site={nomination['site']}")["results"][0]
    (file,) = partner("GET", f"partner/captures/{capture['id']}/")["files"]
    warc = partner("GET", file["download"])
    assert hashlib.sha256(warc).hexdigest() == file["sha256"]
    pages = {
        record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
        for record in ArchiveIterator(io.BytesIO(warc), check_digests="raise")
        if record.rec_type == "response"
    }
    assert b"Welcome" in pages[url] and b"The news" in pages[url + "news"]

    mods = valid(partner("GET", partner("GET", f"partner/sites/{nomination['site']}/")["mods"]))
    assert "Placeholder, Penny" in texts(mods, "m:name/m:namePart") and texts(mods, "m:originInfo/m:dateCaptured")

    page.goto(f"{archive.url}/staff/tokens/")
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("heading", name="Revoke this token?")).to_be_visible()
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("“Harvester” no longer works")).to_be_visible()
    assert partner("GET", "nominations/", status=401)["code"] == "bad-token"
    assert partner("GET", file["download"], status=403)["code"] == "bad-token"  # as WASAPI's clients expect
