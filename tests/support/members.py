"""A site for members, on loopback, which can be made to behave as different sites do."""

import gzip
import json
import secrets
from html import escape
from urllib.parse import parse_qsl, quote

from tests.testweb.casebook import GIF, prose
from tests.testweb.wire import NOT_FOUND, Reply

USER = "archivist"
PASSWORD = "s3same & <ouvre> é/toi"
FIELDS = '<input name=q1 placeholder="User name"><input type=password name=q2><button name=go value=in>Enter</button>'


def html(text, status="200 OK", **headers):
    return Reply(f"<!doctype html><title>Club</title>{text}".encode(), status=status, headers=headers)


def redirect(target, **headers):
    return html("", "302 Found", Location=target, **headers)


def written_to(folder):
    """All the bytes under a folder, unpacked."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return b"".join(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in files)


class Club(dict):
    """Pass it to `serve` or `web`. `wall` is what a stranger gets, and a session lasts for `lasts` pages."""

    def __init__(self, pages=4, wall="redirect", lasts=10**6, fields=FIELDS, nav="<a href=/leave-club>Log out</a>"):
        links = "".join(f"<a href=/notes/{n}>Minutes {n}</a>" for n in range(pages))
        self.private = {"/": f"Members' lounge <img src=/a.gif>{links}"}
        self.private |= {f"/notes/{n}": f"Secret minutes {n}. {prose(n)}" for n in range(pages)}
        self.wall, self.lasts, self.fields, self.nav = wall, lasts, fields, nav
        self.password = PASSWORD
        self.sessions = {}  # with the pages that each has left
        self.tries = []  # the passwords that were sent
        self.changes = []
        self.token = secrets.token_hex(12)

    def get(self, target, default=None):
        return super().get(target.partition("?")[0], self.answer)

    def grant(self):
        session = secrets.token_urlsafe(24)
        self.sessions[session] = self.lasts
        return session

    def session_of(self, request):
        cookies = dict(pair.partition("=")[::2] for pair in request.headers.get("cookie", "").split("; "))
        given = cookies.get("club") or request.headers.get("authorization", "").removeprefix("Bearer ")
        return given if self.sessions.get(given, 0) > 0 else ""

    def form(self, note=""):
        hidden = f"<input type=hidden name=token value={self.token}>"
        search = "<form action=/search><input name=s></form>"
        text = f"{note}{search}<form method=post action=/door>{hidden}{self.fields}</form>"
        return html(text, **{"Set-Cookie": f"guard={self.token}; Path=/"})

    def answer(self, request):
        path = request.target.partition("?")[0]
        session = self.session_of(request)
        if path == "/robots.txt":
            return NOT_FOUND
        if path == "/door":
            return self.enter(request) if request.method == "POST" else self.form()
        if not session:
            return self.refuse(path)
        if path == "/a.gif":
            return Reply(GIF, "image/gif")
        if path not in self.private:
            self.changes.append(request.target)
            return html("Done")
        self.sessions[session] -= 1
        text = self.private[path]
        return text(request, session) if callable(text) else html(self.nav + text)

    def enter(self, request):
        is_json = request.body.startswith(b"{")
        given = json.loads(request.body) if is_json else dict(parse_qsl(request.body.decode()))
        if "q2" not in given:
            hidden = f"<input type=hidden name=token value={self.token}><input type=hidden name=q1 value={given['q1']}>"
            return html(f"<form method=post>{hidden}<input type=password name=q2></form>")
        self.tries.append(given["q2"])
        is_guarded = given["token"] == self.token and f"guard={self.token}" in request.headers.get("cookie", "")
        if not is_guarded or (given["q1"], given["q2"]) != (USER, self.password):
            return self.form(f"That did not work: {escape(given['q2'])}")
        if is_json:
            return Reply(json.dumps({"access_token": self.grant()}).encode(), "application/json")
        return redirect("/", **{"Set-Cookie": f"club={self.grant()}; Path=/; HttpOnly"})

    def refuse(self, path):
        match self.wall:
            case "redirect":
                return redirect(f"/door?next={quote(path)}")
            case "form":
                return self.form("Strangers stay outside.")
            case "teaser":
                return html("Strangers stay outside. <a href=/door>Come in</a>")
        return html("Strangers stay outside.", f"{self.wall} No")
