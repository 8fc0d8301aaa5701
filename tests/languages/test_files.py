"""The files that come with Gleanery, and those that a library adds."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from archive_site.doctor.findings import Examination
from archive_site.doctor.languages import check_languages
from core.languages.catalogues import offered
from core.languages.po_files import read_po_file
from tests.languages.catalogues import FILES, untranslated

HEADER = 'msgid ""\nmsgstr ""\n"Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n\n'
WELCOME = 'msgid "The web, as it was"\nmsgstr "Das Web, wie es war"\n\n'
TELL = 'msgid "Tell %(institution)s, and name your site."\nmsgstr "{}"\n'


def page_in(language, reader, address="/"):
    response = reader.get(address, headers={"accept-language": language})
    assert response.status_code == 200
    return response.text


def printed(*args):
    out = StringIO()
    call_command("languages", *args, stdout=out)
    return out.getvalue()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_every_text_for_readers_is_translated_with_its_placeholders(path):
    assert [text.id for text in untranslated(path)] == [], "See “Translations” in CONTRIBUTING.md."
    assert read_po_file(path).faults == []
    assert "made by machine" in path.read_text()[:300]


def test_a_library_adds_a_language_and_corrects_one_while_the_archive_runs(added, reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert str(added) in printed("--write", "DE")
    with pytest.raises(CommandError, match="File exists"):
        printed("--write", "de")
    blank = (tmp_path / "de.po").read_text()
    (added / "de.po").write_text(blank)
    assert offered() == ["en", "es", "fr"]
    filled = blank.replace('as it was"\nmsgstr ""', 'as it was"\nmsgstr "Das Web, wie es \\"früher\\" war"')
    (added / "de.po").write_text(filled.replace("\n", "\r\n"), encoding="utf-8-sig", newline="")  # as Notepad saves it
    page = page_in("de-AT", reader)
    assert '<html lang="de">' in page and "Das Web, wie es “früher” war" in page and "Deutsch" in page
    assert "Machine translation" not in page
    assert "German (de): 1 of " in printed()

    assert "Le web, tel qu’il était" in page_in("fr-CA", reader)
    (added / "fr_CA.po").write_text(HEADER + 'msgid "The web, as it was"\nmsgstr "La Toile d’antan"\n')
    assert "La Toile d’antan" in page_in("fr-CA", reader) and "Aller au contenu" in page_in("fr-CA", reader)
    assert "La Toile" not in page_in("fr-BE", reader)
    (added / "fr.po").write_text(HEADER + 'msgid "Skip to the content"\nmsgstr "Passer au contenu"\n')
    assert "Passer au contenu" in page_in("fr", reader) and "Le web, tel" in page_in("fr", reader)
    printed("--write", "fr")
    assert "Passer au contenu" in (tmp_path / "fr.po").read_text()


@pytest.mark.parametrize(("code", "tag"), [("ar", 'lang="ar" dir="rtl"'), ("qaa", 'lang="qaa"')])
def test_a_language_gets_its_direction_and_need_not_be_a_known_one(added, reader, code, tag):
    (added / f"{code}.po").write_text(WELCOME)
    assert f"<html {tag}>" in page_in(code, reader)


FAULTY = {
    "another name": (TELL.format("An %(name)s."), "Line 8: The English has no placeholder %(name)s."),
    "left out": (TELL.format("An uns."), "%(institution)s is missing"),
    "a bare per cent": (TELL.format("%(institution)s 100% direkt"), "Write %%"),
    "markup": (TELL.format("%(institution)s <script>"), "no < or >"),
    "one too many": ('msgid "until %s"\nmsgstr "%s bis %s"\n', "no more often"),
    "a letter": ('msgctxt "letter"\nmsgid "{site} {link}"\nmsgstr "{site}"\n', "{link} is missing"),
    "a form": ('msgid "a"\nmsgid_plural "b"\nmsgstr[0] "x"\nmsgstr[1] ""\n', "forms is empty"),
}
UNREADABLE = {
    "syntax": ((HEADER + WELCOME + "Das ist keine Zeile\n").encode(), "Line 8 is not"),
    "unclosed quote": ((HEADER + WELCOME + 'msgid "Search"\nmsgstr "Suchen\n').encode(), "Line 9"),
    "encoding": ((HEADER + WELCOME.replace("Web", "Wéb")).encode("latin-1"), "UTF-8"),
    "division": ((HEADER.replace("n != 1", "n % 0") + WELCOME).encode(), "Plural-Forms"),
    "code": ((HEADER.replace("n != 1", "exit()") + WELCOME).encode(), "Plural-Forms"),
    "too few forms": ((HEADER.replace("n != 1", "n") + WELCOME).encode(), "Plural-Forms"),
    "size": (b"#" * (3 << 20), "larger than 2 MB"),
    "empty": (b"", "no translations"),
}


def problems():
    return " ".join(text for level, text in check_languages(Examination()) if level == "problem")


@pytest.mark.parametrize("case", FAULTY)
def test_a_faulty_translation_is_named_and_left_out(added, reader, case):
    entry, said = FAULTY[case]
    (added / "de.po").write_text(HEADER + WELCOME + entry)
    assert said in problems() and "de.po" in problems()
    assert "Das Web" in page_in("de", reader)
    assert "and name your site" in page_in("de", reader, "/for-site-owners/")


@pytest.mark.parametrize("case", UNREADABLE)
def test_a_file_that_cannot_be_read_is_named_and_not_offered(added, reader, case):
    content, said = UNREADABLE[case]
    (added / "de.po").write_bytes(content)
    assert said in problems()
    assert "The web, as it was" in page_in("de", reader) and "Deutsch" not in page_in("de", reader)


def test_a_wrong_name_or_setting_is_a_problem(added, settings):
    assert problems() == ""
    (added / "German.po").write_text(WELCOME)
    settings.ARCHIVE_LANGUAGE = "de"
    assert "such as de.po" in problems() and "GLEANERY_LANGUAGE" in problems()
    with pytest.raises(CommandError, match="1 fault"):
        printed()
