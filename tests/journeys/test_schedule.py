"""The schedule, kept by the real scheduler and workers."""

from tests.support.needs import eventually
from tests.support.servers import free_port

CAPTURES = "list(Capture.objects.order_by('site').values_list('state', 'crawl_settings__delay'))"


def test_an_approved_site_is_captured_exactly_once_with_or_without_the_capture_command(archive, web):
    archive.collect("before", [web().url()])
    archive.serve().collect("during", [web().url()])
    alone = web()
    archive.collect("alone", [alone.url()], capture=False)
    eventually(lambda: archive.count("acquisition_crawlentry WHERE state = 'captured'") == 3)
    assert archive.evaluate(CAPTURES) == [["finished", 0], ["finished", 0], ["finished", None]]
    archive.run("export", "crawl-detail", "--collection", "alone", "--out", "detail.txt")
    assert (archive.folder / "detail.txt").read_text() == f"once|1|{alone.url()}\n"
    assert "Traceback" not in archive.log


def test_mail_about_stopped_workers_needs_no_worker_and_no_broker(archive, mailbox, settings):
    archive.environment |= {
        "REDIS_URL": f"redis://127.0.0.1:{free_port()}/0",
        "EMAIL_URL": f"smtp://127.0.0.1:{settings.EMAIL_PORT}",
    }
    stopped_a_while_ago = (
        "from acquisition.schedule.alerts import review_alerts; review_alerts();"
        "Alert.objects.update(mail_at='2000-01-01T00:00Z');"
        "User.objects.create_superuser('admin', 'admin@library.example')"
    )
    archive.run("shell", "-v0", "-c", stopped_a_while_ago)
    archive.start("scheduler")
    archive.start("scheduler")
    eventually(lambda: mailbox and not archive.count("acquisition_alert WHERE mail_at IS NOT NULL"))
    (message,) = mailbox
    assert "Workers have stopped" in message["Subject"] and message["To"] == "admin@library.example"
    assert "“work” worker is not running" in message.get_content()
