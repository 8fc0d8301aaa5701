"""What becomes of an outside agent's files."""

import csv
import hashlib
import io
import os
import re
import subprocess
import sys

import pytest
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.signals import request_finished

from access.policy.takedowns import take_down
from acquisition.agents.deliveries import deliver
from acquisition.models import Capture, Resource, WarcImport
from acquisition.schedule.exports import detail_text, summary_csv
from acquisition.tasks import run_imports
from catalog.records.publication import publish_collection
from collection.accounts.people import add_roles
from collection.accounts.tokens import create_token
from collection.lifecycle import create_collection
from collection.profiles import Profile
from crawler.rules import make_rule
from qa.checks.runner import check_waiting
from tests.acquisition.schedule.agents import API, agents_crawl, of_today, sent
from tests.acquisition.schedule.steps import outcomes, site_in
from tests.support import make
from tests.support.needs import ROOT
from tests.support.warcs import imported, request, response, revisit, warc

A, B, C = (f"http://{name}.example/" for name in "abc")


def owners():
    return {row.url: row.capture.site.url for row in Resource.objects.all()}


def put(client, crawl, content, query="", kind="application/octet-stream"):
    return client.put(f"{API}crawls/{crawl.pk}/files/one.warc.gz{query}", content, kind)


def picture(url):
    return response(url, b"GIF89a", "image/gif")


def test_a_file_spans_sites_and_a_site_spans_files(collection, cast):
    first, _second = site_in(collection, "daily", url=A), site_in(collection, "daily", url=B)
    crawl, new, shared = agents_crawl(collection, cast), "https://moved.example/", "http://cdn.example/a.gif"
    moved = response(A, b"", status="301 Moved", more=f"Location: {new}\r\n")
    sent(
        crawl,
        moved,
        response(new),
        response(B + "robots.txt", b"", "text/plain"),
        request(shared, new),
        picture(shared),
    )
    assert outcomes("daily") == [(1, "captured"), (1, "pending")]
    assert [capture.state for capture in Capture.objects.order_by("site")] == ["finished", "failed"]

    sent(crawl, response(new + "more"), response(B))
    assert outcomes("daily") == [(1, "captured"), (1, "captured")]
    assert owners() == {A: A, new: A, new + "more": A, shared: A, B: B, B + "robots.txt": B}
    made = Capture.objects.order_by("site").values_list("state", "url_count", "entry_url", "message")
    assert list(made) == [("finished", 4, new, ""), ("finished", 2, B, "")]
    told = first.events.get(kind="capture-delivered")
    assert (told.text, told.actor) == ("Capture delivered by agent for Daily, crawl 1", crawl.agent)


@pytest.mark.both_databases
def test_a_second_worker_waits_for_the_crawls_earlier_file(collection, cast):
    site = site_in(collection, "daily", url=A)
    crawl = agents_crawl(collection, cast)
    put(cast.api("agent"), crawl, of_today(response(A)))
    assert sent(crawl, response(A + "more")).state == "waiting"
    run_imports()
    assert list(site.captures.values_list("state", "url_count")) == [("finished", 2)]


def test_an_agent_reaches_no_site_that_was_not_asked_of_it(collection, cast):
    site_in(collection, "daily", url=A, profile=Profile(rules=[make_rule("exclude", "prefix", A + "private/")]))
    site_in(collection, "weekly", url=B)
    site_in(collection, "weekly", url=A + "lab/")
    make.approved_site(other := create_collection("other"), C)
    publish_collection(other, None)
    crawl, frame, stranger = agents_crawl(collection, cast), "http://widgets.example/frame", "http://new.example/"
    source = sent(
        crawl,
        response(A),
        response(A + "lab/people"),
        *(request(frame, A), response(frame)),
        *(request(B + "x.js", A), response(B + "x.js", b"1", "text/javascript")),
        *(request(C, A), response(C)),
        response(A, b"", status="302 Found", more=f"Location: {B}\r\n"),
        response(B),
        response(stranger),
        picture(stranger + "a.gif"),
        response(A + "private/diary"),
        response(A + "backdated", at="2001-01-01T00:00:00Z"),
    )
    kept = {A: A, A + "lab/people": A, frame: A}
    assert (owners(), source.record_count, source.unmatched_count, collection.sites.count()) == (kept, 4, 7, 3)
    assert [line.split()[0] for line in source.problems] == ["5", "1", "1"] and B + "x.js" in source.problems[0]
    Resource.objects.all().delete()
    call_command("rebuild_index", collection="vote", stdout=io.StringIO())
    assert owners() == kept

    nothing = sent(crawl, response(B))
    assert (nothing.state, nothing.unmatched_count, Capture.objects.count()) == ("failed", 1, 1)


def test_a_token_for_one_collection_learns_nothing_of_another(collection, cast):
    other = create_collection("other")
    add_roles(cast.user("agent"), other, ["agent"])
    site_in(collection, "daily", url=A)
    site_in(other, "daily", url=B)
    site_in(other, "daily", url=C)
    take_down(other, None, url=A + "secret", reason="Court order")
    ours, theirs = agents_crawl(collection, cast), agents_crawl(other, cast)
    their_file, their_request = sent(theirs, response(B)), theirs.entries.get(url=C)
    frames = [record for url in (C, "http://unknown.example/") for record in (request(url, A), response(url))]
    agent, unlimited = cast.api("agent", collections=[collection]), cast.api("agent")
    assert "secret" not in agent.get(API + "requests/").text
    assert sent(ours, response(A), *frames).unmatched_count == 0

    ids = {"buckets": theirs.bucket_id, "crawls": theirs.pk, "requests": their_request.pk, "deliveries": their_file.pk}
    for name, pk in ids.items():
        assert [client.get(f"{API}{name}/{pk}/").status_code for client in (unlimited, agent)] == [200, 404]
        assert agent.get(f"{API}{name}/{pk}/").json() == agent.get(f"{API}{name}/999999/").json()
        for client, count in ((unlimited, 1), (agent, 0)):
            query = "?collection=other&changed_since=2000-01-01T00:00:00Z"
            assert client.get(f"{API}{name}/{query}").json()["count"] == count
    assert agent.post(f"{API}crawls/{theirs.pk}/finish/").status_code == 404
    assert agent.post(f"{API}requests/{their_request.pk}/fail/", {"reason": "Gone"}).status_code == 404
    assert put(agent, theirs, of_today(response(C))).status_code == 404
    assert put(agent, ours, default_storage.open(their_file.stored_as).read()).status_code == 202


def test_a_revisit_neither_opens_nor_supplies_another_sites_content(collection, cast):
    site_in(collection, "daily", url=A)
    imported(collection, warc(response(B, b"closed"), revisit(B + "lost", b"forged")))
    crawl = agents_crawl(collection, cast)
    sent(crawl, response(A, b"forged"), revisit(A + "peek", b"closed"), revisit(A + "again", b"forged"))
    assert {row.url for row in Resource.objects.filter(is_orphan=True)} == {B + "lost", A + "peek"}


@pytest.mark.both_databases
def test_delivering_is_checked_and_safe_to_repeat(collection, cast, settings):
    site = site_in(collection, "daily", "weekly", url=A)
    site_in(collection, "daily", url=B)
    crawl, agent = agents_crawl(collection, cast), cast.api("agent")
    content = of_today(response(A), response(C)) + of_today(response(A + "cut", os.urandom(500)))[:-100]
    settings.MAX_WARC_UPLOAD_BYTES = len(content)
    assert put(agent, crawl, content + b"!").status_code == 413
    assert put(agent, crawl, b"").status_code == 400
    assert put(agent, crawl, b"--x", kind="multipart/form-data; boundary=x").status_code == 415
    assert "sha256" in put(agent, crawl, content, "?sha256=" + "0" * 64).json()["fields"]
    with pytest.raises(ValidationError, match="Only 9 of"):
        deliver(crawl, io.BytesIO(content[:9]), "short.warc.gz", len(content))
    assert not WarcImport.objects.exists() and not list(settings.CAPTURES_DIR.rglob("*.gz"))

    first = put(agent, crawl, content, "?sha256=" + hashlib.sha256(content).hexdigest().upper())
    agent.post(f"{API}crawls/{crawl.pk}/finish/")
    assert first.status_code == 202 and outcomes("daily") == [(1, "pending"), (1, "pending")]
    run_imports()
    assert outcomes("daily") == [(1, "captured"), (1, "not-delivered")]
    again = put(agent, crawl, content)
    assert (again.status_code, again.json()["id"]) == (200, first.json()["id"])
    (report,) = agent.get(f"{API}deliveries/?crawl={crawl.pk}").json()["results"]
    assert (report["state"], report["record_count"], report["unmatched_count"]) == ("finished", 1, 1)
    assert [(each["site"], each["has_seed"]) for each in report["captures"]] == [(site.pk, True)]
    assert "cut short" in report["problems"][0] and C in report["problems"][1]
    assert "Delivered for" in cast.client("curator").get(WarcImport.objects.get().get_absolute_url()).text

    assert "finished" in put(agent, crawl, of_today(response(B))).json()["detail"]
    assert "one crawl only" in put(agent, agents_crawl(collection, cast, "weekly"), content).json()["detail"]


def test_the_manuals_agent_works_over_http_through_to_replay(
    transactional_db, live_server, collection, cast, web, replay, tmp_path
):
    up, down = web(), web({})
    site = site_in(collection, "daily", url=up.url(), profile=Profile(delay=0))
    site_in(collection, "daily", url=down.url(), profile=Profile(delay=0))
    crawl = agents_crawl(collection, cast)
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/agents.md").read_text(), re.DOTALL)
    (tmp_path / "gleanery").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{ROOT}/manage.py" "$@"\n')
    (tmp_path / "gleanery").chmod(0o755)
    environment = os.environ | {
        "ARCHIVE": live_server.url,
        "TOKEN": create_token(crawl.agent, "tests"),
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        "GLEANERY_ALLOW_NETWORKS": "127.0.0.0/8",
        "NO_PROXY": "localhost",
    }
    request_finished.connect(worker := lambda **_: run_imports())  # in the server's thread, which has the database
    try:
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    finally:
        request_finished.disconnect(worker)
    assert done.returncode == 0 and "finished" in done.stdout, done.stdout + done.stderr

    assert outcomes("daily") == [(1, "captured"), (1, "failed")] and "404" in crawl.entries.get(state="failed").why
    assert "".join(detail_text(collection)) == f"24h|1|{up.url()}\n"
    tallies = {
        row["URL"]: row for row in csv.DictReader(io.StringIO("".join(summary_csv(collection)).lstrip("\ufeff")))
    }
    assert (tallies[up.url()]["24h_times"], tallies[down.url()]["24h_not_times"]) == ("1", "1")
    harvested = cast.api("curator").get(f"/wasapi/v1/webdata?crawl={crawl.pk}").json()["files"]
    assert [file["crawl"] for file in harvested] == [crawl.pk]
    check_waiting()
    capture = site.captures.get()
    assert not capture.qa_check.is_due and not WarcImport.objects.get().unmatched_count
    publish_collection(collection, None)
    assert b"The news" in make.body(replay.get(f"/web/{capture.captured_at:%Y%m%d%H%M%S}id_/{up.url()}news"))
