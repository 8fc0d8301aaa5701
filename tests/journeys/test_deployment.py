"""The shared set-up behind an HTTPS proxy, as docs/deployment.md describes it."""

from contextlib import closing
from http.client import HTTPConnection

from tests.support.needs import eventually


def ask(archive, path, **headers):
    with closing(HTTPConnection("127.0.0.1", archive.port, timeout=60)) as server:
        server.request("GET", path, headers={"Host": "archive.example", **headers})
        return server.getresponse()


def test_it_passes_djangos_deployment_checks_and_insists_on_https(shared_archive):
    origins = {"GLEANERY_URL": "https://archive.example", "GLEANERY_REPLAY_URL": "https://replay.example"}
    shared_archive.environment |= origins
    shared_archive.start("web", "--port", shared_archive.port)

    said = shared_archive.run("check", "--deploy", "--fail-level", "INFO").stdout

    assert "no issues (0 silenced)" in said
    eventually(lambda: "Press Ctrl-C" in shared_archive.log)
    assert ask(shared_archive, "/staff/").headers["Location"] == "https://archive.example/staff/"
    headers = ask(shared_archive, "/staff/sign-in/", **{"X-Forwarded-Proto": "https"}).headers
    assert headers["Strict-Transport-Security"].startswith("max-age=31536000")
    assert headers["Set-Cookie"].startswith("__Host-csrf=") and "Secure" in headers["Set-Cookie"]
    assert "script-src 'self';" in headers["Content-Security-Policy"]
    assert "All is well" in shared_archive.run("health", "web", "--port", shared_archive.port).stdout
