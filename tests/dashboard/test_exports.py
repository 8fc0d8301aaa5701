import pytest
from django.core.management import CommandError, call_command

from dashboard.exports import FORMATS, Export
from tests.support import make


def test_the_command_and_the_download_give_the_same_file(cast, collection, tmp_path):
    make.approved_site(collection, name="Étalon, Élodie")
    call_command("export", "seeds", collection="vote", out=tmp_path / "seeds.csv")
    download = make.body(cast.client("curator").get("/staff/collections/vote/exports/seeds/"))
    assert download == (tmp_path / "seeds.csv").read_bytes() and "Étalon".encode() in download


def test_an_export_that_breaks_off_leaves_the_earlier_file_whole(collection, tmp_path, monkeypatch):
    def disk_fills_up(collection):
        yield "half"
        raise OSError(28, "No space left on device")

    monkeypatch.setitem(FORMATS, "seeds", Export("", disk_fills_up))
    (tmp_path / "seeds.csv").write_text("earlier")
    with pytest.raises(CommandError, match="No space left"):
        call_command("export", "seeds", collection="vote", out=tmp_path / "seeds.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
