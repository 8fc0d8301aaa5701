"""The systemd units and the seccomp profile. tests/journeys/test_deployment.py runs the nginx file."""

import json
import os
import re
import shutil
import subprocess
import tempfile

import pytest
from django.core.management import get_commands

from tests.deploy.seccomp import loader_of
from tests.support.needs import ROOT, program

UNITS = ROOT / "deploy/systemd"
NAMESPACES = {"mnt": 0x20000, "cgroup": 0x2000000, "uts": 0x4000000, "ipc": 0x8000000}
NAMESPACES |= {"user": 0x10000000, "pid": 0x20000000, "net": 0x40000000}


def analyze(*arguments):
    done = subprocess.run([program("systemd-analyze"), *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def docker_profile():
    return json.loads((ROOT / "deploy/seccomp.json").read_text())


def systemd_profile():
    """The filter that systemd builds from the units' settings."""
    settings = dict(re.findall(r"(?m)^(\w+)=(.*)", (UNITS / "gleanery-.service.d/common.conf").read_text()))
    calls = set(settings["SystemCallFilter"].split())
    while groups := {name for name in calls if name.startswith("@")}:
        calls = (calls | set(re.sub("#.*", "", analyze("syscall-filter", *groups)).split())) - groups
    forbidden = sum(flag for name, flag in NAMESPACES.items() if name not in settings["RestrictNamespaces"].split())
    without_forbidden = {"index": 0, "op": "SCMP_CMP_MASKED_EQ", "value": forbidden}
    rules = [
        {"action": "SCMP_ACT_ALLOW", "names": calls - {"clone", "clone3", "unshare", "setns"}},
        {"action": "SCMP_ACT_ALLOW", "names": ["clone", "unshare"], "args": [without_forbidden]},
    ]
    return docker_profile() | {"syscalls": rules}


def render_under(profile):
    """What Chromium says when it is to run a script. It is not told to do without its sandbox, which root must."""
    with tempfile.TemporaryDirectory() as home:
        user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        if user:
            shutil.chown(home, "nobody")
        command = [program("chromium-headless-shell"), "--disable-gpu", "--disable-dev-shm-usage", "--dump-dom"]
        command += ["--host-resolver-rules=MAP * ~NOTFOUND", "data:text/html,<script>document.write(6 * 7)</script>"]
        options = {"env": {"HOME": home, "TMPDIR": home}, "cwd": home, "preexec_fn": loader_of(profile), **user}
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    return done.stdout + done.stderr


@pytest.mark.parametrize("profile", [docker_profile, systemd_profile])
def test_the_browsers_sandbox_works_under_our_filters(profile):
    assert "<body>42</body>" in render_under(profile())


def test_it_does_not_without_its_namespaces():
    profile = docker_profile()
    (rule,) = (each for each in profile["syscalls"] if "clone" in each["names"])
    rule["args"][0]["value"] = sum(NAMESPACES.values())  # as in Docker's own profile
    said = render_under(profile)
    assert "sandbox" in said and "<body>" not in said


def test_systemd_accepts_the_units_and_hardens_each(tmp_path):
    shutil.copytree(UNITS, tmp_path, dirs_exist_ok=True)
    (tmp_path / "gleanery-crawl@.service").rename(tmp_path / "gleanery-crawl@1.service")
    services = sorted(tmp_path.glob("*.service"))
    for service in services:
        assert re.search(r"(?m)^ExecStart=/opt/gleanery/bin/gleanery (\w+)", service.read_text())[1] in get_commands()
        service.write_text(service.read_text().replace("/opt/gleanery/bin/gleanery", program("true")))

    analyze("verify", *services, tmp_path / "gleanery.target")

    assert len(services) == 5
    analyze("security", "--offline=true", "--threshold=30", *services)  # of 100, which means no protection


def test_the_image_can_dump_the_server_of_the_compose_file():
    server = re.search(r"image: postgres:(\d+)", (ROOT / "docker-compose.yml").read_text())[1]
    assert f"postgresql-client-{server} " in (ROOT / "Dockerfile").read_text()
