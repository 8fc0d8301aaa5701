from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from acquisition.captures.on_demand import capture_now
from acquisition.models import Capture
from archive_site import metrics
from notification.models import MailLink
from preservation.models import Backup, Copy
from preservation.stores.rounds import look_after_stores
from qa.checks.runner import check_waiting
from tests.archive_site.test_periodic_jobs import ADDED, new_tables, read_in_a_round  # noqa: F401
from tests.support import growth, make
from tests.support.needs import ROOT
from webhooks import actions

TOKEN = "a token for the tests"


@pytest.fixture
def scrape(reader, settings):
    settings.METRICS_TOKEN = TOKEN

    def values():
        response = reader.get("/metrics", headers={"authorization": f"Bearer {TOKEN}"})
        assert response.status_code == 200
        samples = [sample for family in text_string_to_metric_families(response.text) for sample in family.samples]
        return {" ".join([each.name.removeprefix("gleanery_"), *each.labels.values()]): each.value for each in samples}

    return values


def test_metrics_need_the_token_and_are_off_without_one(reader, settings):
    assert reader.get("/metrics", headers={"authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = TOKEN
    for header in ("", "Bearer ", "Bearer wröng", f"Basic {TOKEN}"):
        assert reader.get("/metrics", headers={"authorization": header}).status_code == 401


@pytest.mark.both_databases
def test_the_figures_follow_the_archive(collection, scrape, web, settings):
    empty = scrape()
    assert (empty["healthy crawl"], empty["last_backup_timestamp_seconds"], empty["files_lost"]) == (0, 0, 0)
    make.listed_workers()
    make.capture(make.approved_site(collection, web().url()))
    look_after_stores()
    Copy.objects.filter(file__kind="warc").update(state=Copy.State.DAMAGED)
    capture_now(collection.sites.all(), None)
    Capture.objects.filter(state="waiting").update(requested_at=timezone.now() - timedelta(hours=2))
    backup = Backup.objects.create(path="/backups", file_count=1, size=1)
    settings.MAIL_IS_SENT = True
    MailLink.objects.create(name=MailLink.SMTP, trouble="It is down.")
    webhook, _secret = actions.add_webhook("Catalogue", "http://127.0.0.1:9/", ["record.published"])
    actions.send_test(webhook)

    found = scrape()
    ones = ["healthy crawl", "workers work", "captures_ended_last_day finished", "files_lost", "store_bad_copies data"]
    ones += [f"queue_length {queue}" for queue in ("captures", "checks", "webhooks")]
    assert {name: found[name] for name in ones} == dict.fromkeys(ones, 1)
    assert found["queue_oldest_seconds captures"] >= 7200 and found["queue_oldest_seconds imports"] == 0
    assert found["mail_working smtp"] == found[f"webhook_failures {webhook.pk}"] == 0
    assert found["last_backup_timestamp_seconds"] == pytest.approx(backup.made_at.timestamp(), abs=1)
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert not [name for name in found if f"`{name.split()[0]}`" not in manual]


def test_a_scraper_is_not_redirected_to_https(archive):
    archive.environment |= {"GLEANERY_URL": "https://archive.example", "GLEANERY_METRICS_TOKEN": TOKEN}
    headers = {"host": "archive.example", "authorization": f"Bearer {TOKEN}"}
    client = f"__import__('django.test').test.Client(headers={headers})"
    assert archive.evaluate(f"[{client}.get(path).status_code for path in ('/metrics', '/')]") == [200, 301]


def test_a_scrape_is_answered_while_the_database_is_down(scrape):
    def refuse(*_):
        raise OperationalError("The connection was refused.")

    with connection.execute_wrapper(refuse):
        found = scrape()
    assert found["healthy database"] == 0 and found["disk_free_bytes data"] > 0
    assert "queue_length captures" not in found


@pytest.mark.both_databases
def test_a_scrape_reads_no_more_as_old_captures_pile_up(collection):
    first, active, busy = (make.approved_site(collection, f"http://site-{n}.example/") for n in range(3))
    capture = growth.small_capture(first, pages=1, pictures=1)
    check_waiting()
    look_after_stores()
    growth.multiply(capture, [busy], ADDED)
    Capture.objects.update(finished_at=timezone.now() - timedelta(days=2))
    # Not through the view, whose time limit would replace the counter of reads.
    reads = read_in_a_round({"scrape": metrics._Archive().collect}, active)
    assert reads and not [sql for (_name, sql), count in reads.items() if count > ADDED * 0.8]
