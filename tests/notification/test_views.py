"""Letters, suggested contacts, the dashboard and the export."""

import csv
import io

import pytest
from django.core.exceptions import ValidationError

from access.policy.permissions import record_answer
from access.policy.rules import today
from acquisition.models import Resource
from acquisition.signals import content_erased
from collection.lifecycle import create_collection
from collection.models import Contact
from notification.contacts import discovery
from notification.exports import notifications_csv
from notification.models import LetterKind, Round
from notification.outgoing import rounds
from notification.outgoing.letters import checked_wording, example_of, letter_of
from notification.outgoing.reminders import change_settings
from notification.outgoing.sender import send_due
from notification.preferences import copy_settings, settings_of
from tests.notification.steps import bounce, noticed_on, notify, owned_site
from tests.support import make
from tests.support.forms import confirm
from tests.support.stored import stored_capture
from tests.testweb.casebook import page
from tests.testweb.wire import Reply

TAB = "/staff/collections/vote/notices/"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{sites} {link} {{ settings.SECRET_KEY }}", "template code"),
        ("{sites} {link} {% debug %}", "template code"),
        ("{sites} {link} {name.__class__}", "no placeholder"),
        ("{sites} {link} {paths}", "no placeholder"),
        ("{sites}", "needs {link}"),
    ],
)
def test_a_letter_takes_placeholders_only(text, words):
    with pytest.raises(ValidationError, match=words):
        checked_wording("notice", "Subject", text)


def test_letters_are_previewed_saved_copied_and_restored(collection, cast):
    for kind in LetterKind.values:
        letter = letter_of(collection, kind)
        assert "{" not in "".join(example_of(collection, kind, checked_wording(kind, letter.subject, letter.text)))
    curator, wording = cast.client("curator"), {"subject": "Hello", "text": "<i>{ Collection }</i> {sites} {link}"}
    shown = curator.post(f"{TAB}letters/notice/", wording | {"action": "preview"}).text
    assert "&lt;i&gt;Test Election" in shown and not collection.letters.exists()
    curator.post(f"{TAB}letters/notice/", wording)
    change_settings(collection, None, automatic=True, reminders=3)
    copy_settings(collection, copy := create_collection("next"))
    assert (letter_of(copy, "notice").subject, settings_of(copy).reminders) == ("Hello", 3)
    assert not settings_of(copy).automatic
    confirm(curator.post(f"{TAB}letters/notice/", {"action": "restore"}))
    assert not collection.letters.exists()


def test_the_robots_letter_lists_what_was_blocked_and_is_no_notice(opt_out, web, post, cast):
    pages = {"/": page("<a href=/photos/1>1</a><a href=/open>2</a>"), "/open": page("Open")}
    server = web(pages | {"/robots.txt": Reply(b"User-agent: *\nDisallow: /photos/", "text/plain")})
    site = make.approved_site(opt_out, server.url())
    capture, reviewer, address = make.capture(site), cast.client("reviewer"), f"/staff/sites/{site.pk}/robots-letter/"
    assert "No e-mail address works" in reviewer.get(address).text
    Contact.objects.create(producer=site.producer, address="owner@a.example")
    shown = reviewer.get(address, {"capture": capture.pk}).text
    assert f"{site.url}photos/1" in shown and "owner@a.example" not in shown
    reviewer.post(address, {"action": "draft", "kind": "block", "paths": "Disallow: /calendar/\n\nsearch"})
    rounds.release(Round.objects.get(), None)
    notify(opt_out, "unblock")
    block, unblock = (message.get_content().replace("\r\n", "\n") for message in post.delivered)
    assert "User-agent: Gleanery\nDisallow: /calendar/\nDisallow: /search\n" in block
    assert (
        f"{site.url}photos/1" in unblock and capture.crawl_settings["user_agent"] in unblock and "/open" not in unblock
    )
    assert noticed_on(site) is None


def test_contacts_are_suggested_from_a_sites_own_pages_and_used_only_once_accepted(opt_out, cast):
    site, social = owned_site(opt_out, "a.example"), owned_site(opt_out, "facebook.com/penny")
    disguised = bytes([7, *(7 ^ byte for byte in b"hidden@a.example")]).hex()
    capture = stored_capture(
        site,
        {
            site.url: "By <a href='mailto:studio@design.example'>us</a> logo@2x.png noreply@a.example",
            f"{site.url}contact": (
                f"<a href='MAILTO:Info%40a.example?subject=x'>Write</a> pat [at] a [dot] example "
                f"<i data-cfemail={disguised}></i>"
                "<a href='tel:555 0100'>Ring</a><address>1 Example Street<br>Exampleton</address><form><textarea>"
            ),
            "http://elsewhere.example/contact": "<a href='mailto:not@ours.example'>x</a>",
        },
    )
    stored_capture(
        social, {social.url: "help@facebook.com penny@p.example", "https://facebook.com/contact": "a@b.example"}
    )
    discovery.search_unsearched()
    assert [str(found) for found in site.found_contacts.all()] == [
        *("info@a.example", "hidden@a.example", "pat@a.example", "studio@design.example"),
        *(f"{site.url}contact", "555 0100", "1 Example Street Exampleton"),
    ]
    assert [str(found) for found in social.found_contacts.all()] == ["penny@p.example"] and not Contact.objects.exists()
    curator = cast.client("curator")
    assert "info@a.example" in curator.get(f"{TAB}worklist/").text
    curator.post(f"{TAB}worklist/", {"action": "accept", "id": site.pk})
    assert Contact.objects.get().source == f"The captured page {site.url}contact"
    assert "a.example" not in curator.get(f"{TAB}worklist/").text
    content_erased.send(Resource, resources=list(capture.resources.filter(url=site.url)), capture_ids={capture.pk})
    assert not site.found_contacts.filter(address="studio@design.example").exists()


@pytest.mark.both_databases
def test_a_round_from_the_pages_and_its_outcomes_on_the_dashboard_and_in_the_export(opt_out, post, cast):
    sites = [owned_site(opt_out, f"{name}.example", f"={name}@x.example") for name in "abcd"]
    owned_site(opt_out, "other.example", kind="")
    stored_capture(sites[0], {sites[0].url: "Hello"})
    curator, api = cast.client("curator"), cast.api("curator")
    wrong = {"collection": "vote", "kind": "notice", "filters": {"typ": "candidate"}}
    assert api.post("/api/v1/notice-rounds/", wrong, content_type="application/json").status_code == 400
    shown = curator.post(f"{TAB}rounds/new/", {"type": "candidate", "kind": "notice"}, follow=True)
    assert "Release 4 messages" in shown.text and "http://a.example/" in shown.text
    confirm(curator.post(shown.request["PATH_INFO"], {"action": "release"}))
    send_due()
    bounce(post.delivered[0])
    send_due()
    record_answer([sites[1].pk], "refused", None)
    record_answer([sites[2].pk], "reading-room", None)
    tallies = api.get("/api/v1/collections/vote/notice-outcomes/").json()["results"]
    assert {each["producer_type"]: {k: n for k, n in each["counts"].items() if n} for each in tallies} == {
        "candidate": {"sent": 2, "refused": 1, "restricted": 1},
        None: {"no-contact": 1},
    }
    assert "?type=candidate&amp;outcome=refused" in curator.get(TAB).text
    assert "b.example" in curator.get(f"{TAB}sites/", {"type": "candidate", "outcome": "refused"}).text
    assert "No such user here" in curator.get(f"{TAB}messages/", {"q": "a.example"}).text
    rows = list(csv.DictReader(io.StringIO("".join(notifications_csv(opt_out)).removeprefix("\ufeff"))))
    assert [row["Notified"] for row in rows] == ["yes"] * 4 + ["no"]
    assert rows[0].items() >= {
        *(("Domain", "a.example"), ("Outcome", "sent"), ("Producer type", "Candidate"), ("First crawl", "2002-11-05")),
        *(("Round 1 address", "'=a@x.example"), ("Round 1 result", "bounced"), ("Round 1 date", str(today()))),
        *(("Round 2 address", "webmaster@a.example"), ("Round 2 result", "sent"), ("Identifier", str(sites[0].pk))),
    }
    assert "Once" in rows[0]["Buckets"]
