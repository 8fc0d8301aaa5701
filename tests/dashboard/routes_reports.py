from dashboard.models import ReportMail
from dashboard.reports.mail import set_mail
from tests.support.routes import ADMINISTRATORS, CURATORS, SIGNED_IN, STAFF, Route, slug

ORDER = {"frequency": "week", "recipients": ["board@library.example"]}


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
    Route("api:progress", STAFF | {"outsider"}),
    Route("api:progress-xlsx", STAFF | {"outsider"}),
    Route("api:collection-progress", STAFF, slug),
    Route("api:collection-progress-xlsx", STAFF, slug),
    Route("api:report-mail-list", SIGNED_IN),
    Route("api:report-mail-list", CURATORS, method="post", data=lambda w: ORDER | {"collection": w.slug}),
    Route("api:report-mail-detail", CURATORS, lambda w: [mail(w.collection)]),
    Route("api:report-mail-detail", CURATORS, lambda w: [mail(w.collection)], "patch", lambda w: ORDER),
    Route("api:report-mail-detail", ADMINISTRATORS, lambda w: [mail(None)], "delete"),
]
