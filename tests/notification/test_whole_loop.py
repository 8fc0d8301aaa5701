"""Notice, bounce, second contact and refusal: in Chromium, with real SMTP and IMAP servers."""

import pytest
from playwright.sync_api import expect

from catalog.records.publication import publish_collection
from notification import tasks
from tests.notification.servers import delivery_report
from tests.notification.steps import link_in, owned_site
from tests.support.browser import assert_accessible, chromium, new_visitor, replayed
from tests.support.stored import stored_capture


@pytest.mark.sqlite_only
def test_the_second_contact_refuses_and_the_record_stays_while_replay_closes(
    live_server, collection, cast, post, imap, settings, monkeypatch
):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # the sweeps run in this thread, beside Playwright's loop
    app = settings.APP_URL = live_server.url
    settings.REPLAY_URL = app.replace("localhost", "127.0.0.1")
    site = owned_site(collection, "a.example", "gone@a.example", "penny@a.example", name="Placeholder, Penny")
    stored_capture(site, {site.url: "<h1>Quagga</h1>"})
    publish_collection(collection, None)
    archived, record = f"{settings.REPLAY_URL}/web/20021105120000/{site.url}", app + site.record.get_absolute_url()
    session = cast.client("curator").cookies["sessionid"].value

    with chromium() as browser:
        staff, owner = new_visitor(browser), new_visitor(browser)
        owner.goto(archived)
        expect(replayed(owner).get_by_text("Quagga")).to_be_visible()

        staff.context.add_cookies([{"name": "sessionid", "value": session, "url": app}])
        staff.goto(f"{app}/staff/collections/vote/notices/")
        staff.get_by_role("link", name="Start a round").click()
        staff.get_by_label("Producer type").select_option("candidate")
        staff.get_by_role("button", name="Preview the round").click()
        expect(staff.get_by_text("To gone@a.example")).to_be_visible()
        tasks.send_notices()
        assert not post.delivered
        staff.get_by_role("button", name="Release 1 message").click()
        staff.get_by_role("button", name="Send them").click()
        expect(staff.get_by_text("1 message is queued")).to_be_visible()
        staff.goto("about:blank")  # the page polls, and this database has one connection
        tasks.send_notices()

        imap.deliver(delivery_report(post.delivered[0], "gone@a.example"))
        tasks.read_mailbox()
        tasks.send_notices()
        assert post.recipients == ["gone@a.example", "penny@a.example"]

        owner.goto(app + link_in(post.delivered[1]))
        assert_accessible(owner)
        owner.get_by_label("I refuse access").check()
        owner.get_by_role("button", name="Send my answer").click()
        expect(owner.get_by_text("Thank you.")).to_be_visible()

        owner.goto(record)
        expect(owner.get_by_role("heading", level=1)).to_contain_text("Placeholder")
        expect(owner.get_by_text("Closed at the request of the site's owner").first).to_be_visible()
        assert owner.goto(archived).status >= 400
        assert owner.request.get(archived.replace("120000/", "120000id_/")).status >= 400

        staff.goto(f"{app}/staff/sites/{site.pk}/notices/")
        expect(staff.get_by_role("row", name="gone@a.example")).to_contain_text("Does not work")
        expect(staff.get_by_role("heading", level=1)).to_contain_text("Refused")
