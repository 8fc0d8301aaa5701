from django.urls import reverse

from dashboard.models import ReportMail
from dashboard.reports.mail import next_period, queue, send_waiting, set_mail
from tests.support.forms import as_shown


def test_a_stale_form_keeps_a_colleagues_recipient_whose_domain_is_sent_as_it_is(collection, cast, mailbox):
    mail, client = ReportMail(collection=collection), cast.client("curator")
    set_mail(mail, "month", ["old@library.example"], None)
    address = reverse("reports:mail", args=["vote", mail.pk])
    stale = as_shown(client.get(address), "recipients")
    set_mail(mail, "month", ["info@straße.example"], None)
    client.post(address, stale | {"frequency": "week"})
    mail.refresh_from_db()
    assert (mail.frequency, mail.recipients) == ("week", ["info@straße.example"])
    queue(mail, next_period(mail))
    send_waiting()
    assert [message["To"] for message in mailbox] == ["info@xn--strae-oqa.example"]


def test_a_repeated_post_orders_one_mail(collection, cast):
    order = {"frequency": "week", "recipients": "pat@library.example"}
    for _click in range(2):
        cast.client("curator").post(reverse("reports:mails", args=["vote"]), order)
    assert ReportMail.objects.count() == 1
