from qa.models import ReplayedPage, VisualCheck
from tests.support.content_routes import STAFF_PAGES, URL, WORD, Reveal
from tests.support.make import body


def shows_picture(client, capture):
    if not (page := ReplayedPage.objects.filter(visual_check=capture.pk).first()):
        check = VisualCheck.objects.get_or_create(capture=capture)[0]
        page = check.pages.create(url=URL, picture=WORD.encode())
    return WORD.encode() in body(client.get(f"/staff/captures/{capture.pk}/visual/{page.pk}/replayed"))


REVEALS = [Reveal("qa:visual_picture", STAFF_PAGES, shows_picture)]
