"""The cookies that one capture is given."""

from email.message import Message
from http.cookiejar import Cookie, CookieJar
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

MAX_COOKIE_BYTES = 4096
MAX_PER_DOMAIN = 50  # with more, servers begin to refuse the request as too long


class Cookies:
    def __init__(self) -> None:
        self.changes = 0  # grows whenever a site sets a cookie
        self._jar: CookieJar | None = None

    def header_for(self, url: str) -> str:
        if self._jar is None:
            return ""
        request = Request(url)
        self._jar.add_cookie_header(request)
        return request.get_header("Cookie", "")

    def accept(self, url: str, set_cookies: list[str]) -> None:
        if not set_cookies:
            return
        if self._jar is None:
            self._jar = CookieJar()
        headers = Message()
        for value in set_cookies:
            if len(value) <= MAX_COOKIE_BYTES and value.replace("\t", " ").isprintable():
                headers["Set-Cookie"] = value
        response: Any = SimpleNamespace(info=lambda: headers)
        request = Request(url)
        for cookie in self._jar.make_cookies(response, request):
            others = [old for old in self._jar if old.domain == cookie.domain and old.name != cookie.name]
            if len(others) >= MAX_PER_DOMAIN:
                self._jar.clear(others[0].domain, others[0].path, others[0].name)
            self._jar.set_cookie_if_ok(cookie, request)
        self.changes += 1

    def listed(self) -> list[dict[str, Any]]:
        """Return the cookies that have not expired, as `adopt` takes them."""
        return [
            {"name": each.name, "value": each.value or "", "domain": _domain(each), "path": each.path}
            | {"secure": each.secure}
            for each in self._jar or ()
            if not each.is_expired()
        ]

    def discard(self, name: str) -> None:
        if self._jar is not None:
            for cookie in [each for each in self._jar if each.name == name]:
                self._jar.clear(cookie.domain, cookie.path, name)

    def adopt(self, name: str, value: str, domain: str, path: str, secure: bool) -> None:
        """Store a cookie that a browser holds. A domain that begins with a dot covers its subdomains."""
        scope = f"; Domain={domain}" if domain.startswith(".") else ""
        flags = "; Secure" if secure else ""
        self.accept(f"https://{domain.lstrip('.')}/", [f"{name}={value}; Path={path}{scope}{flags}"])


def _domain(cookie: Cookie) -> str:
    """Return its domain without the ".local" that the jar adds to a name with no dot."""
    name = cookie.domain.removesuffix(".local")
    return cookie.domain if "." in name else name
