from tests.support.content_routes import STAFF_PAGES, URL, Reveal, finds

_DIFF = f"/staff/sites/{{site.pk}}/compare/text/?old={{capture.pk}}&new={{capture.pk}}&url={URL}"

REVEALS = [Reveal("qa:diff", STAFF_PAGES, finds("The text is the same", _DIFF))]
