import io

import pytest
from openpyxl import load_workbook

from dashboard.models import ReportMail, ReportMessage
from dashboard.reports import mail
from dashboard.tasks import mail_reports
from tests.dashboard.reporting import ended
from tests.support import make
from tests.support.forms import confirm
from tests.support.servers import free_port

PAGE = "/staff/collections/vote/report/mail/"
TWO = "director@library.example\nboard@library.example"


def schedule(cast, frequency="month", recipients=TWO):
    return cast.client("curator").post(PAGE, {"frequency": frequency, "recipients": recipients}, follow=True)


def test_each_period_is_mailed_once_even_after_downtime(collection, cast, clock, mailbox):
    ended(make.approved_site(collection), clock("2024-01-15 12:00"), size=2048)
    assert "On 1 February 2024, for January 2024" in schedule(cast).text
    for now, count in (
        ("2024-02-01 00:30", 0),
        ("2024-02-01 01:05", 2),
        ("2024-02-01 01:10", 2),
        ("2024-04-09 08:00", 6),
    ):
        clock(now)
        mail_reports()
        assert len(mailbox) == count
    assert [each["Subject"].rpartition(", ")[2] for each in mailbox[::2]] == [
        "January 2024",
        "February 2024",
        "March 2024",
    ]
    first = mailbox[0]
    assert (first["To"], first["Reply-To"]) == ("director@library.example", "curator@library.example")
    assert "Captures finished: 1" in first.get_body(["plain"]).get_content() and first.get_body(["html"])
    (file,) = first.iter_attachments()
    assert file.get_filename() == "vote-report-2024-01-01-to-2024-01-31.xlsx"
    assert "Sites by type" in load_workbook(io.BytesIO(file.get_content())).sheetnames


def test_two_sweeps_at_once_and_a_crash_repeat_nothing(cast, clock, mailbox, monkeypatch):
    def then_die(letter, message):
        send(letter, message)
        raise SystemExit

    schedule(cast, "week")
    clock("2024-01-15 02:00")
    send, as_read = mail._send, list(ReportMail.objects.all())
    mail.queue_due()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(ReportMail.objects, "all", lambda: as_read)
        patch.setattr(mail, "_send", then_die)
        mail_reports()
    mail_reports()
    assert [each["To"] for each in mailbox] == TWO.split() and "8 to 14 January 2024" in mailbox[0]["Subject"]


def test_an_outage_is_waited_out_and_a_refused_address_holds_up_no_other(cast, clock, mailbox, settings):
    schedule(cast)
    port, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
    clock("2024-02-01 02:00")
    mail_reports()
    assert "Connection refused" in cast.client("curator").get(PAGE).text
    settings.EMAIL_PORT, mailbox.refused = port, ["director@library.example"]
    clock("2024-02-01 02:31")
    mail_reports()
    assert dict(ReportMessage.objects.values_list("state", "trouble")) == {"failed": "550 No such user", "sent": ""}
    assert [each["To"] for each in mailbox] == ["board@library.example"]


def test_send_now_change_and_stop(cast, clock, mailoutbox):
    assert "nothing is sent: reports go to the outbox folder" in schedule(cast).text
    client, address = cast.client("curator"), f"{PAGE}{ReportMail.objects.get().pk}/"
    for _click in range(2):
        assert (
            "1 to 10 January 2024 goes to the outbox"
            in confirm(client.post(address, {"send": "this"}), follow=True).text
        )
    changed = client.post(address, {"frequency": "year", "recipients": "board@library.example"}, follow=True)
    assert "The next report is for 2024" in changed.text
    mail_reports()
    assert [each.to for each in mailoutbox] == [["board@library.example"]] and "folder, not sent" in client.get(
        PAGE
    ).text
    confirm(client.post(address, {"stop": ""}))
    assert not ReportMail.objects.exists()


def test_the_api_schedules_changes_and_stops(cast, clock, mailoutbox):
    api, order = cast.api("curator"), {"frequency": "month", "recipients": ["board@library.example"] * 2}
    assert api.post("/api/v1/report-mails/", order | {"collection": None}, "application/json").status_code == 403
    made = api.post("/api/v1/report-mails/", order | {"collection": "vote"}, "application/json").json()
    address = f"/api/v1/report-mails/{made['id']}/"
    assert "recipients.0" in api.patch(address, {"recipients": ["board"]}, "application/json").json()["fields"]
    assert api.patch(address, {"frequency": "week"}, "application/json").json()["next_since"] == "2024-01-08"
    clock("2024-01-15 09:00")
    mail_reports()
    assert [each.to for each in mailoutbox] == [["board@library.example"]]
    assert api.delete(address).status_code == 204 and not ReportMail.objects.exists()


def test_addresses_are_read_as_people_paste_them_and_a_wrong_one_is_named(cast):
    pasted = (
        'Example, Dee <Dee@library.example>; "Sample; Sam" <sam@library.example>,\r\n\r\n'
        "x@y.example dee@library.example;"
    )
    assert mail.addresses_in(pasted) == ["dee@library.example", "sam@library.example", "x@y.example"]
    for text in (
        "a@y.example, director",
        "director\na@y.example",
        "director\nDee <a@y.example>",
        "a@y.example director",
    ):
        assert "“director” is not an e-mail address" in schedule(cast, recipients=text).text
    assert "from 1 to 50" in schedule(cast, recipients=" ".join(f"{n}@y.example" for n in range(51))).text
    assert not ReportMail.objects.exists()
