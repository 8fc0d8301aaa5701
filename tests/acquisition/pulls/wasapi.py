"""A WASAPI server in Archive-It's shape, whose every answer a test can spoil."""

import hashlib
import io
import json
from base64 import b64encode
from urllib.parse import parse_qs, urlsplit

from django.core.management import CommandError, call_command

from tests.support.warcs import response, warc
from tests.testweb.wire import NOT_FOUND, Reply, Server

PASSWORD = "sésame: open"
BASIC = "Basic " + b64encode(f"ann:{PASSWORD}".encode()).decode()


def site_url(number):
    return f"http://site{number}.example/"


def file_of(number):
    return warc(response(site_url(number), b"Page %d. " % number * 40), level=0)


def as_json(value):
    return Reply(json.dumps(value).encode(), "application/json")


def ranged(request, content):
    first, last = map(int, request.headers["range"].removeprefix("bytes=").split("-"))
    if first >= len(content):
        return Reply(status="416 Range Not Satisfiable")
    part = content[first : last + 1]
    stated = {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(content)}"}
    return Reply(part, "application/warc", "206 Partial Content", stated)


class Wasapi(Server):
    """Lists two files a page. Replace `edit_page` or `send_file` to make it misbehave."""

    def __init__(self, count=3, **options):
        self.entries = []
        self.contents = {}
        self.logins = {BASIC, "Token secret-token"}
        self.edit_page = lambda page, number: page
        self.send_file = ranged
        super().__init__(["127.0.0.1"], 0, self._answer, **options)
        for number in range(count):
            self.add(file_of(number))

    def add(self, content, **details):
        target = f"/webdatafile/{len(self.contents)}"
        entry = {
            "filename": f"ARCHIVEIT-12-{len(self.contents)}.warc.gz",
            "filetype": "warc",
            "size": len(content),
            "checksums": {"md5": hashlib.md5(content).hexdigest(), "sha1": hashlib.sha1(content).hexdigest()},
            "collection": 12,
            "crawl": 700 + len(self.contents),
            "crawl-time": "2002-11-05T12:00:00Z",
            "locations": [self.url(target)],
        }
        self.contents[target] = content
        self.entries.append(entry | details)
        return self.entries[-1]

    def downloads(self):
        return [(each.target, each.headers["range"]) for each in self.log if each.target in self.contents]

    def _answer(self, request):
        if request.headers.get("authorization") not in self.logins:
            return Reply(status="401 Unauthorized")
        if request.target in self.contents:
            return self.send_file(request, self.contents[request.target])
        if not request.target.startswith("/wasapi/v1/webdata?"):
            return NOT_FOUND
        number = int(parse_qs(urlsplit(request.target).query).get("page", [1])[0])
        following = self.url(f"/wasapi/v1/webdata?page={number + 1}") if number * 2 < len(self.entries) else None
        page = {"count": len(self.entries), "next": following, "files": self.entries[number * 2 - 2 : number * 2]}
        page = self.edit_page(page, number)
        return as_json(page) if isinstance(page, dict) else page


def pull(server, *arguments, user="ann"):
    """What the command printed, and whether it ended well."""
    said = io.StringIO()
    try:
        call_command("pull", server.url(), "--collection=vote", *arguments, user=user, stdout=said, stderr=said)
    except CommandError as error:
        return f"{said.getvalue()}{error}", False
    return said.getvalue(), True
