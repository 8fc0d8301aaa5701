"""Starting and stopping, and the commands' answers to bad input."""

import socket
import stat
from pathlib import Path

from tests.support.archive import Archive
from tests.support.needs import eventually
from tests.support.servers import free_port, is_listening
from tests.testweb.casebook import page
from tests.testweb.wire import Raw


def one_line(done):
    assert done.stdout == "" and done.stderr.count("\n") == 1, done
    return done.stderr


def test_ctrl_c_stops_everything_and_the_next_start_finishes_the_capture(archive, web):
    site = web({"/": page("<a href=slow>on</a>"), "/slow": Raw([b"HTTP/1.1 200 OK\r\n\r\n", 600.0])})
    archive.collect("c", [site.url()], capture=False)
    waiting = archive.start("capture", "--collection", "c", "--delay", "0")
    eventually(lambda: "/slow" in [request.target for request in site.log])  # by the command's own workers
    waiting.terminate()
    assert waiting.wait() == 1

    archive.serve()
    eventually(lambda: [request.target for request in site.log].count("/slow") > 1)
    key = archive.data / "secret-key"
    secret = key.read_text()
    assert len(secret) > 50 and stat.S_IMODE(key.stat().st_mode) == 0o600
    assert b"DEBUG" not in archive.get("/nowhere").read()
    assert archive.interrupt() == 0
    assert not is_listening(archive.port)
    assert archive.evaluate("[Worker.objects.count(), Capture.objects.get().state]") == [0, "waiting"]

    site.pages["/slow"] = page("Here at last")
    archive.serve()
    eventually(lambda: archive.get(f"{archive.replay_url}/web/2100id_/{site.url('/slow')}").status == 200)
    assert [request.target for request in site.log].count("/") == 1
    assert key.read_text() == secret

    archive.server.kill()  # its children must notice, and go too
    eventually(lambda: not is_listening(archive.port))
    eventually(lambda: archive.count("acquisition_worker") == 0)
    assert "Traceback" not in archive.log


def test_bad_sites_are_named_and_the_others_go_on(archive, tmp_path, web):
    good, gone = web(), f"http://127.0.0.1:{free_port()}/"
    private = f"http://127.0.0.2:{free_port()}/"
    seeds = tmp_path / "seeds.csv"
    seeds.write_text(f"URL\nhttp://[broken\n{gone}\n{private}\n{good.url()}\n")
    archive.environment["GLEANERY_ALLOW_NETWORKS"] = "127.0.0.1/32"
    archive.run("create_collection", "c")
    imported = archive.run("import_seeds", seeds, "--collection", "c", "--approve")
    captured = archive.run("capture", "--collection", "c", "--delay", "0")
    published = archive.run("publish", "--collection", "c")
    assert "Row 2: " in imported.stderr and "is not a web address" in imported.stderr
    assert captured.stdout.startswith("Captured 1 of 3 sites")
    about = dict(line.split(": ", 1) for line in captured.stderr.splitlines())
    assert "could not be reached" in about[gone] and "GLEANERY_ALLOW_NETWORKS" in about[private]
    assert published.stdout == (
        "Published 3 records. 1 site is open to the public; 2 stay closed (2: not captured yet).\n"
    )


def test_a_taken_port_says_how_to_choose_another(archive):
    with socket.create_server(("127.0.0.1", archive.port)):
        assert f"--port {archive.port + 1}" in one_line(archive.run("serve", "--port", archive.port, status=1))


def test_a_data_folder_that_cannot_be_written_says_how_to_choose_another(tmp_path):
    (tmp_path / "file").touch()  # permissions alone would not stop root
    archive = Archive(tmp_path, GLEANERY_DATA=str(tmp_path / "file" / "data"))
    assert "set GLEANERY_DATA" in one_line(archive.run("serve", status=1))


def test_wrong_settings_are_named(tmp_path):
    for name, value in [
        ("DATABASE_URL", f"postgres://nobody@127.0.0.1:{free_port()}/none"),
        ("GLEANERY_ALLOW_NETWORKS", "intranet"),
        ("GLEANERY_REPLAY_URL", "http://localhost:9"),
    ]:
        assert name in one_line(Archive(tmp_path, **{name: value}).run("create_collection", "c", status=1))


def test_commands_answer_bad_input_in_one_line(archive):
    assert "create_collection" in one_line(archive.run("publish", "--collection", "none", status=1))
    assert "--collection" in one_line(archive.run("capture", status=2))


def test_help_lists_our_commands_and_makes_no_data_folder(tmp_path):
    archive = Archive(tmp_path)
    assert "import_seeds" in archive.run().stdout
    assert "--port" in archive.run("serve", "--help").stdout
    assert not Path(archive.data).exists()
