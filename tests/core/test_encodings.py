"""People's files are read as UTF-8, or as their byte-order mark or their sender says, and never by a guess."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from appraisal.models import Source
from appraisal.sources.post_exports import read_export
from tests.support.forms import as_shown
from tests.support.lists import imported, listed

NAMES = ["Muë Lédé-Meçmôlö", "挫靛钩睫", "Selo 👩\u200d🔧 ✅", "Ærø"]
WESTERN = "URL,Name\na.example,Zoë Núñez\n".encode("cp1252")
POSTS = ["author,text\n%s,See http://a.example/\n", '{"author": "%s", "text": "See http://a.example/"}']


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_short_list_keeps_its_letters(collection, encoding):
    for name in NAMES:
        content = f"URL,Name\nhttps://a.example/,{name}\nhttps://b.example/,Ann Ant\n"
        imported(collection, content.encode(encoding), update=True)
        assert listed(collection, "Name") == [(name,), ("Ann Ant",)]


@pytest.mark.parametrize(
    ("encoding", "name"), [("windows-1252", "Zoë Núñez"), ("cp932", "山田太郎"), ("utf-16-le", "Ann Ant")]
)
def test_the_preview_shows_lines_and_asks_for_another_encoding(collection, cast, encoding, name):
    client = cast.client("curator")
    file = SimpleUploadedFile("list.csv", f"URL,Name\na.example,{name}\n".encode(encoding))
    page = client.post("/staff/collections/vote/import/", {"file": file}, follow=True)
    assert f"a.example,{name}" in page.text
    assert f'value="{encoding}"' in page.text
    address = page.request["PATH_INFO"]
    page = client.post(address, {"encoding": encoding})
    client.post(address, as_shown(page, "layout") | {"import": page.context["fingerprint"]})
    assert listed(collection, "Name") == [(name,)]


def test_the_command_names_the_cause_and_takes_the_encoding(collection, tmp_path):
    path = tmp_path / "list.csv"
    path.write_bytes(WESTERN)
    with pytest.raises(CommandError, match=r"not in UTF-8: line 2 .* --encoding"):
        call_command("import_seeds", path, collection="vote")
    for wrong in ("klingon", "hex", "a\0"):
        with pytest.raises(CommandError, match="is not an encoding"):
            call_command("import_seeds", path, collection="vote", encoding=wrong)
    call_command("import_seeds", path, collection="vote", encoding="latin-1")
    assert listed(collection, "Name") == [("Zoë Núñez",)]


def test_the_api_names_the_cause_and_takes_the_encoding(collection, cast):
    def post(**data):
        file = SimpleUploadedFile("list.csv", WESTERN)
        return cast.api("curator").post("/api/v1/collections/vote/import-seeds/", {"file": file, **data})

    assert "not in UTF-8" in post().json()["detail"]
    assert post(encoding="windows-1252").json()["new"] == 1
    assert listed(collection, "Name") == [("Zoë Núñez",)]


@pytest.mark.parametrize("form", POSTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_short_export_of_posts_keeps_its_letters(form, encoding):
    assert [read_export((form % name).encode(encoding)).posts[0].author for name in NAMES] == NAMES


@pytest.mark.parametrize("form", POSTS)
def test_an_export_of_posts_in_another_encoding_is_asked_about(collection, cast, form):
    def file():
        return SimpleUploadedFile("posts.txt", (form % "Zoë").encode("cp1252"))

    client = cast.client("curator")
    address = reverse("appraisal:upload", args=["vote"])
    page = client.post(address, as_shown(client.get(address), "file") | {"file": file()})
    assert "Zoë" in page.text
    assert 'type="radio" name="encoding" value="windows-1252"' in page.text
    data = {"collection": "vote", "file": file()}
    assert "not in UTF-8" in cast.api("curator").post("/api/v1/sources/", data).text
    assert not Source.objects.exists()
    client.post(address, as_shown(page, "file") | {"file": file(), "encoding": "windows-1252"})
    cast.api("curator").post("/api/v1/sources/", data | {"file": file(), "encoding": "windows-1252"})
    assert Source.objects.count() == 2
    assert read_export(file().read(), "windows-1252").posts[0].author == "Zoë"
