from archive_site.models import ReportMail
from archive_site.reports.mailing import set_mail
from tests.support.routes import ADMINISTRATORS, CURATORS, STAFF, Route, slug


def mail(collection):
    set_mail(made := ReportMail(collection=collection), "month", ["director@library.example"], None)
    return made.pk


ROUTES = [
    Route("reports:report", STAFF, slug),
    Route("reports:report", STAFF | {"outsider"}),
    Route("reports:mails", CURATORS, slug, "post"),
    Route("reports:mails", ADMINISTRATORS),
    Route("reports:mail", CURATORS, lambda w: [w.slug, mail(w.collection)], "post", lambda w: {"send": "last"}),
    Route("reports:mail", ADMINISTRATORS, lambda w: [mail(None)]),
]
