"""Letters to owners, and their answers, in French and Spanish."""

import pytest

from access.policy.permissions import permission_of
from catalog.models import Record
from collection.sites.merge import merge_sites
from notification.incoming.classification import judge
from notification.incoming.parser import Mail
from notification.models import Incoming, LetterKind, Notice
from notification.outgoing import rounds
from notification.outgoing.languages import language_for, set_language, staff_choice
from notification.outgoing.letters import checked_wording, letter_of, save_letter
from notification.outgoing.sender import send_due
from tests.notification.steps import link_in, notify, owned_site, release, reply
from tests.support.forms import as_shown

LETTER = "/staff/collections/vote/notices/letters/notice/"


def site_in(language, collection, host, address=""):
    site = owned_site(collection, host, address or f"owner@{host}")
    Record.objects.filter(site=site).update(page_language=language)
    return site


def by_address(post):
    return {message.envelope_to: message for message in post.delivered}


@pytest.mark.parametrize("language", ["fr", "es"])
def test_each_standard_letter_is_translated_and_says_how(collection, language):
    for kind in LetterKind.values:
        letter = letter_of(collection, kind, language)
        assert letter.language == language and "Dear" not in letter.text and "Tradu" in letter.text
        assert checked_wording(kind, letter.subject, letter.text).text == letter.text


@pytest.mark.both_databases
def test_owners_are_written_to_in_their_sites_language(opt_out, post, cast, reader):
    site_in("fre", opt_out, "a.example")
    site_in("ger", opt_out, "b.example")
    set_language(site_in("fre", opt_out, "c.example"), "es", None)
    site_in("fre", opt_out, "d.example", "both@d.example")
    site_in("spa", opt_out, "e.example", "both@d.example")
    draft = rounds.draft_round(opt_out, opt_out.sites.all(), "notice", None)
    preview = cast.client("curator").get(draft.notices.get(address="owner@a.example").get_absolute_url()).text
    assert "In French" in preview and "Madame, Monsieur" in preview
    rounds.release(draft, None)
    send_due()
    sent = by_address(post)
    languages = {address: message["Content-Language"] for address, message in sent.items()}
    assert languages == {
        "owner@a.example": "fr",
        "owner@b.example": "en",
        "owner@c.example": "es",
        "both@d.example": "en",
    }
    french = sent["owner@a.example"]
    assert french["Subject"] == "Archivage de a.example par Gleanery"
    assert "responsable du site" in french.get_content() and "Sauf opposition de votre part" in french.get_content()
    assert french.get_content().startswith("[English: see below.]") and "Unless you object" in french.get_content()
    assert "Dear" not in sent["owner@c.example"].get_content()
    assert sent["owner@b.example"].get_content().count("Dear") == 1
    for browser, language in (("en-US", "en"), ("de", "fr"), ("es", "es")):
        assert reader.get(link_in(french), headers={"accept-language": browser})["Content-Language"] == language


def test_the_owners_own_choice_comes_first(opt_out, post, reader, cast):
    site = site_in("fre", opt_out, "a.example")
    notify(opt_out)
    link = link_in(post.delivered[0])
    assert reader.post(link, as_shown(reader.get(link), "comment") | {"language": "es"}).status_code == 302
    staff = cast.client("curator")
    page = staff.post(f"/staff/sites/{site.pk}/notices/", {"action": "language", "language": "en"}, follow=True)
    assert staff_choice(site) == "en" and "The owner has asked for Spanish" in page.text
    notify(opt_out, "reminder")
    assert post.delivered[1]["Subject"].startswith("Recordatorio") and not permission_of(site).answer
    assert "Dear" not in post.delivered[1].get_content()


def test_no_standard_translation_stands_in_for_a_reworded_letter(opt_out, post, cast):
    site_in("fre", opt_out, "a.example")
    site_in("spa", opt_out, "b.example")
    standard = letter_of(opt_out, "notice")
    save_letter(opt_out, "notice", standard.subject, standard.text)
    assert letter_of(opt_out, "notice", "fr").language == "fr"
    save_letter(opt_out, "notice", "We keep it ten years", "{sites} {policy} {link}")
    staff = cast.client("curator")
    page = staff.get(LETTER + "?language=fr")
    assert "get your letter in English until" in page.text
    staff.post(LETTER + "?language=fr", as_shown(page, "subject") | {"subject": "Dix ans", "action": "save"})
    draft = rounds.draft_round(opt_out, opt_out.sites.all(), "notice", None)
    shown = rounds.letter_mark(draft)
    save_letter(opt_out, "notice", "Pour dix ans", "{sites} {link}", "fr")
    assert rounds.letter_mark(draft) != shown
    rounds.release(draft, None)
    save_letter(opt_out, "notice", "Trop tard", "{sites} {link}", "fr")
    send_due()
    sent = by_address(post)
    assert sent["owner@a.example"]["Subject"] == "Pour dix ans"
    assert sent["owner@b.example"]["Subject"] == "We keep it ten years"
    assert "Unless you object" in sent["owner@b.example"].get_content()


def test_a_round_released_before_there_were_languages_keeps_its_letter(opt_out, post):
    site_in("fre", opt_out, "a.example")
    opt_out.rounds.filter(pk=release(opt_out).pk).update(versions={})
    send_due()
    assert post.delivered[0]["Subject"] == "Gleanery is archiving a.example" and Notice.objects.get().language == "en"


def test_an_archive_in_french_writes_french_by_default(collection, settings):
    settings.ARCHIVE_LANGUAGE = "fr"
    assert language_for("a@a.example", [site_in("ger", collection, "a.example").pk]) == "fr"
    save_letter(collection, "notice", "Dix ans", "{sites} {link}")
    assert letter_of(collection, "notice", "en").subject == "Dix ans"


def test_the_api_sets_languages_and_a_merge_keeps_them(collection, cast):
    one, kept = site_in("", collection, "a.example"), site_in("", collection, "b.example")
    api = cast.api("curator")
    json = {"content_type": "application/json"}
    address = f"/api/v1/sites/{one.pk}/letter-language/"
    assert api.put(address, {"language": "xx"}, **json).status_code == 400
    assert api.put(address, {"language": "fr"}, **json).json() == {"language": "fr"}
    merge_sites(one, kept, None)
    assert staff_choice(kept) == "fr"
    letter = "/api/v1/collections/vote/letters/notice/"
    assert api.put(letter + "?language=es", {"subject": "Hola", "text": "{sites} {link}"}, **json).status_code == 200
    assert [api.get(letter + query).json()["language"] for query in ("", "?language=es")] == ["en", "es"]


@pytest.mark.parametrize(
    ("language", "text"),
    [("fre", "Je refuse. Je suis absent, ma réponse a été retardée."), ("spa", "Perdón por el retraso. Me opongo.")],
)
def test_a_refusal_in_any_language_keeps_the_site_closed_until_staff_have_read_it(opt_out, post, language, text):
    site = site_in(language, opt_out, "a.example")
    notify(opt_out)
    reply(post.delivered[0], text)
    assert Incoming.objects.get().state == "pending" and permission_of(site).reply_is_waiting


@pytest.mark.parametrize(
    ("head", "text", "kind"),
    [
        ("Subject: RE : Gleanery archive a.example", "Non.", "other"),
        ("Subject: Autorización denegada", "No.", "other"),
        ("Subject: Absence de consentement", "Non.", "other"),
        ("Subject: Rép : Rappel\nFrom: Mail Administrator <a@a.example>", "Réponse retardée : non.", "other"),
        ("Subject: RV: Recordatorio\nFrom: Mail Administrator <a@a.example>", "Perdón por el retraso: no.", "other"),
        ("Subject: [#12] Réf. : Rappel\nAuto-Submitted: auto-generated", "Nous refusons.", "other"),
        ("Subject: Réponse automatique : Rappel", "Absente.", "auto-reply"),
        ("Subject: Respuesta automática: Recordatorio", "Ausente.", "auto-reply"),
        ("Subject: Remise retardée\nFrom: mailer-daemon@a.example", "Pas encore été remis à b@a.example", "delay"),
        ("Subject: Échec de la remise\nFrom: mailer-daemon@a.example", "b@a.example est inconnu", "bounce"),
    ],
)
def test_what_a_person_wrote_is_never_taken_for_a_machines(head, text, kind):
    message = f"{head}\nContent-Type: text/plain; charset=utf-8\n\n{text}\n"
    assert judge(Mail(message.encode())).kind == kind
