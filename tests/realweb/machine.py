"""What a run needs of the machine: programs, packages, and a network that reaches nothing."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from tests.realweb.programs import run, succeeds
from tests.realweb.site import Site

INSIDE = "REALWEB_INSIDE"
ALWAYS_NEEDED = ("chromium", "iproute2")


def prepare(sites: Iterable[Site], cache: Path, *, with_npm: bool = True) -> None:
    """Check the machine, install npm's packages, and start again in a network namespace with loopback alone."""
    if INSIDE in os.environ:
        run("ip", "link", "set", "lo", "up")
        return
    problems = _problems(sites, with_npm)
    if problems:
        raise SystemExit("\n".join(problems))
    if with_npm:
        _install_npm_packages(cache)
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    os.execvpe("unshare", ["unshare", "--net", sys.executable, *sys.orig_argv[1:]], environment | {INSIDE: "1"})


def _problems(sites: Iterable[Site], with_npm: bool) -> list[str]:
    if not shutil.which("dpkg-query"):
        return ["The sites are made from Debian's packages. Run this on Debian 12, or in a container of it."]
    problems = []
    if os.geteuid() != 0:
        problems.append("Run this as root. It makes a network namespace, so that no request can leave the machine.")
    elif not succeeds("unshare", "--net", "true"):
        problems.append("A network namespace cannot be made. A container needs --cap-add SYS_ADMIN and NET_ADMIN.")
    if with_npm and not shutil.which("npm"):
        problems.append("npm is missing. Install Node.js 20 or later, which comes with it.")
    needed = set(ALWAYS_NEEDED).union(*(site.debian_packages for site in sites))
    missing = sorted(name for name in needed if not _debian_has(name))
    if missing:
        problems.append(f"Debian packages are missing: apt-get install --no-install-recommends {' '.join(missing)}")
    return problems


def _debian_has(package: str) -> bool:
    command = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(command, capture_output=True, text=True).stdout == "installed"


def _install_npm_packages(cache: Path) -> None:
    pins = Path(__file__).with_name("packages.txt").read_text().split()
    if all(_npm_has(pin, cache) for pin in pins):
        return
    print(f"Installing npm's packages into {cache}. They take about 1 GB.", flush=True)
    cache.mkdir(parents=True, exist_ok=True)
    run("npm", "install", "--prefix", cache, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund", *pins)


def _npm_has(pin: str, cache: Path) -> bool:
    name, _, version = pin.rpartition("@")
    manifest = cache / "node_modules" / name / "package.json"
    return manifest.exists() and json.loads(manifest.read_text())["version"] == version
