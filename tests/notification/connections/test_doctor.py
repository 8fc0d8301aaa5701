"""`gleanery doctor`, run as an administrator would."""

import json
import shutil
from dataclasses import replace

import pytest

from archive_site.doctor import machine, network
from archive_site.doctor.findings import Examination
from crawler import VERSION
from tests.notification.connections.provider import USER
from tests.support.archive import Archive
from tests.support.proxies import http_proxy
from tests.support.servers import free_port


def doctor(archive, status, *options):
    """Each check's findings, as one text."""
    found = {}
    done = archive.run("doctor", "--json", *options, status=status)
    assert "hunter2" not in done.stdout + done.stderr and "could not be checked" not in done.stdout
    for line in map(json.loads, done.stdout.splitlines()):
        found[line["check"]] = f"{found.get(line['check'], '')}{line['level']}: {line['text']}\n"
    return found


def new_archive(tmp_path, **environment):
    """With no timedatectl to be found, since the clock of the machine that tests may be set in any way."""
    return Archive(tmp_path, PATH=str(tmp_path), **environment)


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_version_and_doctor_make_no_data_folder(tmp_path):
    archive = new_archive(tmp_path)
    assert archive.run("--version").stdout == archive.run("version").stdout == f"Gleanery {VERSION}\n"
    said = archive.run("doctor").stdout
    assert "There is no archive in" in said and said.endswith("Found no problems.\n")
    assert not list(tmp_path.iterdir())


def test_a_sound_archive_passes_with_nothing_changed_or_sent(tmp_path, empty_sqlite, provider, certificates, web):
    mail = {"EMAIL_URL": provider.url("smtp+tls"), "IMAP_URL": provider.url("imaps"), "GLEANERY_CONTACT": USER}
    others = {"GLEANERY_CA_FILE": certificates.authority, "GLEANERY_REPLICAS": str(tmp_path / "replica")}
    archive = new_archive(tmp_path, **mail, **others, **provider.variables())
    shutil.copytree(empty_sqlite, archive.data)
    before = files_in(tmp_path)
    found = doctor(archive, 0, "--url", web().url().rstrip("/"))
    assert all(found[name].startswith("ok: ") for name in ("database", "stores", "mail", "mailbox", "proxy")), found
    assert files_in(tmp_path) == before and not provider.post.delivered


def test_with_everything_down_each_check_names_its_setting(tmp_path):
    nowhere = f"127.0.0.1:{free_port()}"
    (tmp_path / "file").touch()
    archive = new_archive(
        tmp_path,
        DATABASE_URL=f"postgres://archive:hunter2@{nowhere}/archive",
        REDIS_URL=f"redis://:hunter2@{nowhere}/0",
        EMAIL_URL=f"smtp://archive:hunter2@{nowhere}",
        IMAP_URL=f"imap://archive:hunter2@{nowhere}",
        GLEANERY_PROXY=f"http://archive:hunter2@{nowhere}",
        GLEANERY_NO_PROXY="127.0.0.1",
        GLEANERY_REPLICAS=str(tmp_path / "file/replica"),
        GLEANERY_BROWSERS="1",
        GLEANERY_CHROMIUM="/nowhere",
        GLEANERY_OIDC_ISSUER=f"http://{nowhere}",
        GLEANERY_OIDC_CLIENT_ID="gleanery",
        GLEANERY_OIDC_CLIENT_SECRET="hunter2",
    )
    found = doctor(archive, 1)
    for check, setting in {
        "database": "DATABASE_URL",
        "redis": "REDIS_URL",
        "mail": "EMAIL_URL",
        "mailbox": "IMAP_URL",
        "proxy": "GLEANERY_PROXY",
        "stores": "GLEANERY_REPLICAS",
        "browser": "GLEANERY_CHROMIUM",
        "sign-on": "GLEANERY_OIDC_ISSUER",
    }.items():
        assert found[check].startswith("problem: ") and setting in found[check].splitlines()[0]


def test_a_clock_that_differs_from_a_servers_is_a_problem(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    (finding,) = machine.check_clock(Examination(clock_leads={"PostgreSQL": -300, "Redis": 1}))
    assert finding.level == "problem" and "300 seconds behind that of PostgreSQL. " in finding.text


@pytest.mark.sqlite_only
def test_the_two_addresses_must_lead_to_the_right_hosts(live_server, settings, monkeypatch, web):
    settings.APP_URL = live_server.url
    settings.REPLAY_URL = live_server.url.replace("localhost", "127.0.0.1")
    monkeypatch.setenv("GLEANERY_URL", settings.APP_URL)
    monkeypatch.setenv("GLEANERY_REPLAY_URL", settings.REPLAY_URL)
    examination = Examination(is_running=True)
    assert [finding.level for finding in network.check_addresses(examination)] == ["ok", "ok"]
    assert examination.clock_leads.keys() == {"localhost", "127.0.0.1"}
    with http_proxy([1]) as proxy:  # which allows no tunnel to us
        guard = settings.NETWORK_GUARD
        settings.NETWORK_GUARD = replace(guard, proxy=proxy.setting())
        assert [finding.level for finding in network.check_addresses(examination)] == ["ok", "ok"]
    settings.NETWORK_GUARD = guard
    settings.REPLAY_URL = web().url().rstrip("/")
    _application, replay = network.check_addresses(examination)
    assert replay.level == "problem" and "(GLEANERY_REPLAY_URL) does not lead to this archive" in replay.text
