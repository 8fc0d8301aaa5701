"""A revisit finds its original by what it names, and opens nothing that is closed."""

import base64
import hashlib

import pytest
from django.conf import settings as django_settings
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from access.policy.takedowns import lift, take_down
from access.policy.withholding import set_withheld
from access.tasks import review_revisits
from acquisition.imports.reports import problems_of, reloaded
from acquisition.models import Reference, Resource
from catalog.models import Record
from catalog.records.publication import publish_collection, withdraw
from crawler.warc import digests
from tests.catalog.texts import paths
from tests.preservation.erasure.test_execution import erase
from tests.preservation.steps import files_holding
from tests.support import make
from tests.support.warcs import NOON, digest, imported, record, response, warc

OLD, LATER = "http://old.example/", "2003-01-01T00:00:00Z"
LONG = pytest.mark.long
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
SPELLINGS = {
    "same": digest,
    "lower": lambda body: digest(body).lower(),
    "hex": lambda body: "SHA1:" + hashlib.sha1(body).hexdigest().upper(),
    "base64": lambda body: "sha-1:" + base64.b64encode(hashlib.sha1(body).digest()).decode(),
    "sha256": lambda body: "sha-256:" + hashlib.sha256(body).hexdigest(),
    "md5": lambda body: "md5:" + base64.b32encode(hashlib.md5(body).digest()).decode(),
    "of-nothing": lambda body: digest(b""),
    "none": None,
}


def revisit(url, at=LATER, head=HEAD, **fields):
    return record("revisit", url, head, at, **fields)


def naming(url, at=NOON):
    return {"Refers_To_Target_URI": url, "Refers_To_Date": at}


@pytest.fixture
def replayed(collection, replay):
    def get(url, when="2003"):
        answer = replay.get(f"/web/{when}id_/{url}")
        return make.body(answer) if answer.status_code == 200 else answer.status_code

    return get


def held():
    return {row.url: row.original and row.original.url for row in Resource.objects.filter(at__year=2003)}


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "order", ["revisit first", *(pytest.param(each, marks=LONG) for each in ("together", "original first"))]
)
def test_a_revisit_finds_what_it_names_however_the_digests_are_spelt(collection, replayed, order):
    originals = [response(OLD + "moved", b"", status="302 Found", more="Location: /\r\n")]  # has the digest of nothing
    revisits = []
    wanted = {}
    for name, spell in SPELLINGS.items():
        for theirs in ("same", "hex", "sha256"):
            url = f"{OLD}{name}/{theirs}"
            body = url.encode()
            record_id = f"<urn:example:{name}:{theirs}>"
            originals.append(response(url.replace("http", "https"), b"", status="301 Moved"))  # same key, same second
            originals.append(
                record("response", url, HEAD + body, Record_ID=record_id, Payload_Digest=SPELLINGS[theirs](body))
            )
            stated = {"Payload_Digest": spell(body)} if spell else {}
            ways = {f"{url}?by=address": naming(url), f"{url}?by=id": {"Refers_To": record_id}, url: {}}
            if name in ("same", "lower", "hex", "base64") and theirs != "sha256":
                ways[f"{url}?by=digest"] = {}
            revisits += [revisit(address, **stated, **named) for address, named in ways.items()]
            wanted |= dict.fromkeys(ways, url)
    files = {"together": [revisits + originals], "original first": [originals, revisits]}
    for records in files.get(order, [revisits, originals]):
        imported(collection, warc(*records))
    assert held() == wanted
    publish_collection(collection, None)
    assert replayed(OLD + "none/hex?by=id") == f"{OLD}none/hex".encode()
    assert not Reference.objects.exclude(url__regex="none|of-nothing").exists()  # a digest has proved the others
    if order == "together":
        call_command("rebuild_index", collection="vote")
        assert held() == wanted


def test_a_revisit_waits_for_the_version_that_it_names_and_may_name_a_revisit(collection, replayed):
    not_modified = b"HTTP/1.1 304 Not Modified\r\n\r\n"
    imported(collection, warc(*(response(OLD + path, b"first", at="2001-01-01T00:00:00Z") for path in ("", "bare"))))
    revisits = [
        revisit(OLD + "chained", **naming(OLD, LATER)),
        revisit(OLD, head=not_modified, **naming(OLD)),
        revisit(OLD + "bare", head=not_modified),
    ]
    imported(collection, warc(*revisits))
    assert held() == {OLD: None, OLD + "chained": None, OLD + "bare": OLD + "bare"}
    imported(collection, warc(response(OLD, b"second"), response(OLD + "bare", b"second")))
    publish_collection(collection, None)
    assert [replayed(OLD + path) for path in ("", "chained", "bare")] == [b"second"] * 3


@pytest.fixture
def secret(collection):
    """The capture of a page that a later revisit names from another address, with no digest."""
    first = imported(collection, warc(response(OLD), response(OLD + "secret", b"<p>Okapi")))
    publish_collection(collection, None)
    return first.captures.get()


def import_revisit(collection, url=OLD + "open"):
    source = imported(collection, warc(revisit(url, **naming(OLD + "secret"))))
    publish_collection(collection, None)
    return source


@pytest.mark.both_databases
@pytest.mark.parametrize("is_closed_first", [pytest.param(True, marks=LONG), False])
def test_a_name_does_not_open_what_is_taken_down(collection, secret, replayed, reader, is_closed_first):
    if not is_closed_first:
        source = import_revisit(collection)
        assert replayed(OLD + "open") == b"<p>Okapi" and paths(reader, "okapi")
    takedown = take_down(collection, None, url=OLD + "secret", reason="Libel")
    if is_closed_first:
        source = import_revisit(collection)
    assert replayed(OLD + "open") == 404 and not paths(reader, "okapi")
    assert "closed to the public" in problems_of(reloaded(source))[0]
    lift(takedown, None)
    review_revisits()
    assert replayed(OLD + "open") == b"<p>Okapi" and not problems_of(reloaded(source))


def test_a_name_does_not_open_a_withheld_capture_or_another_site(collection, secret, replayed):
    import_revisit(collection)
    import_revisit(collection, "http://other.example/")
    both = (OLD + "open", "http://other.example/")
    set_withheld(secret, True, "Defaced", None)
    assert list(map(replayed, both)) == [404, 404]
    set_withheld(secret, False, "", None)
    assert list(map(replayed, both)) == [b"<p>Okapi"] * 2
    withdraw(Record.objects.filter(site=secret.site), None, "")
    assert replayed(both[1]) == 404


@pytest.mark.parametrize("is_erased_first", [pytest.param(True, marks=LONG), False])
def test_a_name_neither_opens_nor_keeps_what_is_erased(collection, secret, replayed, is_erased_first):
    if not is_erased_first:
        import_revisit(collection)
    assert erase(OLD + "secret").finished_at
    import_revisit(collection)
    assert replayed(OLD + "open") == 404 and not files_holding(b"Okapi", django_settings.CAPTURES_DIR)


@settings(max_examples=20)
@given(st.binary(max_size=20), st.sampled_from(["md5", "sha1", "sha256", "sha512"]), st.text(max_size=50))
def test_every_spelling_of_a_digest_has_one_canonical_form(payload, algorithm, junk):
    wanted = digests.spelt(algorithm, hashlib.new(algorithm, payload).digest())
    assert set(map(digests.canonical, digests.spellings(wanted))) == {wanted}
    odd = digests.canonical(f"{algorithm}:{junk}")
    assert odd in digests.spellings(odd)


def test_another_version_from_the_same_second_is_not_taken_for_the_original(collection):
    def version(name):
        return record(
            "response", OLD, HEAD + name.encode(), Record_ID=f"<urn:{name}>", Payload_Digest=digest(name.encode())
        )

    meant = revisit(OLD, Refers_To="<urn:new>", Payload_Digest=digest(b"new"), **naming(OLD))
    imported(collection, warc(version("old"), meant))
    assert held() == {OLD: None}
    imported(collection, warc(version("new")))
    assert Resource.objects.get(at__year=2003).original.digest == digest(b"new")
