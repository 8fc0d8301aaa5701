from research.changes.tasks import catch_up
from research.models import CaptureSummary
from tests.support.content_routes import API, PUBLIC_PAGES, STAMP, URL, WORD, Reveal, finds


def worked_out(name, place, text, address):
    def shows(client, capture):
        if not CaptureSummary.objects.exists():
            catch_up()
        return finds(text, address)(client, capture)

    return Reveal(name, place, shows, takes_turns=True)


OF_COLLECTION = "/collections/{site.collection.slug}/changes/"
OF_SITE = "/sites/{site.pk}/changes/"
BOTH_TIMES = f"?url={URL}&old={STAMP}&new={STAMP}"

REVEALS = [
    worked_out("research:collection_changes", PUBLIC_PAGES, "penny.example", OF_COLLECTION + "?kind=first"),
    worked_out("research:collection_feed", PUBLIC_PAGES, "penny.example", OF_COLLECTION + "feed.xml?kind=first"),
    worked_out("research:site_changes", PUBLIC_PAGES, "1 change", OF_SITE + "?kind=first"),
    worked_out("research:site_feed", PUBLIC_PAGES, "<entry>", OF_SITE + "feed.xml?kind=first"),
    worked_out("research:phrase", PUBLIC_PAGES, "First appeared", f"{OF_SITE}phrase/?phrase={WORD}"),
    worked_out("research:page_history", PUBLIC_PAGES, STAMP, f"/changes/history/?url={URL}"),
    worked_out("research:comparison", PUBLIC_PAGES, WORD, "/changes/comparison/" + BOTH_TIMES),
    worked_out("api:changes-pages", API, '"count":1', "/api/v1/changes/pages/?site={site.pk}&kind=first"),
    worked_out("api:changes-phrase", API, STAMP, "/api/v1/changes/phrase/?site={site.pk}&phrase=" + WORD),
    worked_out("api:changes-history", API, STAMP, f"/api/v1/changes/history/?url={URL}"),
    worked_out("api:changes-comparison", API, WORD, "/api/v1/changes/comparison/" + BOTH_TIMES),
]
