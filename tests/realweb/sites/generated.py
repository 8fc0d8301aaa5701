"""Whole sites from generators and frameworks."""

import json
import os
import shutil
from urllib.parse import urlsplit

from tests.realweb.content import npm_program, png, prose, sources, write
from tests.realweb.programs import process, run
from tests.realweb.site import PORT, Site


def make_docsify(folder, url):
    write(folder, sources("docsify"))
    write(folder, {"README.md": f"# Handbook\nWelcome to the handbook. {prose(1)}"})
    write(folder, {"_sidebar.md": "".join(f"* [Chapter {n}](chapter{n}.md)\n" for n in range(5))})
    for n in range(5):
        chapter = f"# Rules\nThe rules of part {n}. {prose(n)}\n\n![](figure{n}.png)"
        write(folder, {f"chapter{n}.md": chapter, f"figure{n}.png": png(n)})


DOCSIFY = Site(
    "docsify",
    make_docsify,
    visits={
        "front page": [("see", "Welcome to the handbook")],
        "chapter": [("click", "text=Chapter 3"), ("see", "The rules of part 3"), ("picture", "article img")],
    },
)


def keep_only_built(folder):
    """Move a generator's output from built/ to the top of the folder, and delete source/."""
    shutil.copytree(folder / "built", folder, dirs_exist_ok=True)
    shutil.rmtree(folder / "source")
    shutil.rmtree(folder / "built")


def make_vitepress(folder, url):
    sidebar = [{"text": f"Part {n}", "link": f"/part{n}"} for n in range(5)]
    config = {"title": "River Manual", "themeConfig": {"search": {"provider": "local"}, "sidebar": sidebar}}
    files = {".vitepress/config.mjs": f"export default {json.dumps(config)}", "index.md": f"# Manual\n{prose(9)}"}
    for n in range(5):
        files[f"part{n}.md"] = f"# Heading {n}\nAbout the {'otter' if n == 3 else 'heron'} number {n}. {prose(n)}"
    write(folder / "source", files)
    run(npm_program(folder, "vitepress"), "build", "source", "--outDir", folder / "built", cwd=folder)
    keep_only_built(folder)


VITEPRESS = Site(
    "vitepress",
    make_vitepress,
    visits={
        "next page": [("click", ".VPSidebar >> text=Part 2"), ("see", "heron number 2")],
        "search": [
            ("click", ".DocSearch-Button"),
            ("type", "#localsearch-input", "otter"),
            ("click", ".result"),
            ("see", "otter number 3"),
        ],
    },
)

NO_TELEMETRY = {"NEXT_TELEMETRY_DISABLED": "1"}


def make_next(folder, url):
    stand = "{`Our stand on issue ${(await params).n}`}"
    issue = f"export default async ({{params}}) => <p>{stand}. {prose(3)}</p>"
    write(folder, sources("next"))
    write(folder, {"package.json": "{}", "public/team.png": png(4, 1200, 800), "app/issues/[n]/page.js": issue})
    run(npm_program(folder, "next"), "build", "--no-lint", cwd=folder, env=os.environ | NO_TELEMETRY)


def serve_next(folder, url):
    address = ("-H", urlsplit(url).hostname, "-p", PORT)
    return process(npm_program(folder, "next"), "start", *address, cwd=folder, env=os.environ | NO_TELEMETRY)


NEXT = Site(
    "next",
    make_next,
    server=serve_next,
    visits={
        "picture": [("picture", "main img")],
        "data": [("see", "Polling at 41 per cent")],
        "route": [("click", "text=Issue 2"), ("see", "Our stand on issue 2")],
    },
)


def make_eleventy(folder, url):
    notices = [{"number": n, "text": prose(n)} for n in range(40, 0, -1)]
    write(folder / "source", sources("eleventy") | {"_data/notices.json": json.dumps(notices)})
    write(folder, {f"bilder/{n}.png": png(n) for n in range(1, 41)})
    run(npm_program(folder, "eleventy"), "--input=source", "--output=built", "--quiet", cwd=folder)
    keep_only_built(folder)


# In Swedish, with no script. Forty pages, each reached only by a link that has no rel or class.
ELEVENTY = Site(
    "eleventy",
    make_eleventy,
    most_requests=150,
    visits={
        "older notices": [("click", "text=Äldre inlägg"), ("see", "Kungörelse 39 från")],
        "last page": [
            ("open", "arkiv/39/"),
            ("click", "text=Äldre inlägg"),
            ("see", "Kungörelse 1 från"),
            ("picture", "article img"),
        ],
    },
)
