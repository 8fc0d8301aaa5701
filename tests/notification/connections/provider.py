"""A mail provider on loopback: a token service, and SMTP and IMAP servers that take only its tokens, over TLS."""

import json
import secrets
import threading
import time
from base64 import b64decode
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey

from tests.notification.servers import PostOffice, dovecot
from tests.support.servers import free_port

USER = "archive@library.example"
SECRET = "s3cr3t+of/the~client"
ACCOUNT = "robot@project.example"
# Dovecot asks the token service about each token.
DOVECOT = """
ssl = yes
ssl_cert = <{certificate}
ssl_key = <{key}
auth_mechanisms = xoauth2 plain
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {options}
}}
service imap-login {{
  inet_listener imaps {{
    port = {port}
  }}
}}
"""
INTROSPECTION = """
introspection_mode = post
introspection_url = http://127.0.0.1:{port}/introspect
username_attribute = email
active_attribute = active
active_value = true
"""


class TokenService(ThreadingHTTPServer):
    """It takes each refresh token once. `answer` replaces what it would say."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/token"
        self.key = RSAKey.generate_key(2048)
        self.reset()

    def reset(self):
        self.requests = []
        self.ends = {}
        self.refresh_token = "the-first-refresh-token"
        self.answer = None

    def is_good(self, token):
        return time.time() < self.ends.get(token, 0)

    def grant(self, form):
        self.requests.append(form)
        if self.answer:
            return self.answer
        more = {}
        if form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer":
            try:
                form["claims"] = jwt.decode(form["assertion"], self.key, ["RS256"]).claims
            except JoseError:
                return 400, {"error": "invalid_grant", "error_description": "Invalid JWT Signature."}
        elif (form.get("client_id"), form.get("client_secret")) != ("gleanery", SECRET):
            return 401, {"error": "invalid_client", "error_description": f"Not {form.get('client_secret')}."}
        elif form["grant_type"] == "refresh_token":
            if form["refresh_token"] != self.refresh_token:
                return 400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."}
            self.refresh_token = more["refresh_token"] = secrets.token_hex()
        token = secrets.token_hex()
        self.ends[token] = time.time() + 3599
        return 200, {"token_type": "Bearer", "access_token": token, "expires_in": 3599, **more}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/introspect":
            status, answer = 200, {"active": self.server.is_good(form["token"]), "email": USER}
        else:
            status, answer = self.server.grant(form)
        is_page = isinstance(answer, str)
        body = (answer if is_page else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *details):
        pass


class TokenPostOffice(PostOffice):
    def __init__(self, tokens):
        super().__init__()
        self._tokens = tokens

    async def auth_XOAUTH2(self, server, arguments):
        user, bearer, *end = b64decode(arguments[1]).decode().split("\x01")
        if user == f"user={USER}" and end == ["", ""] and self._tokens.is_good(bearer.removeprefix("auth=Bearer ")):
            return AuthResult(success=True)
        # As Gmail does, it gives the reason as a challenge and wants an empty line.
        assert await server.challenge_auth('{"status":"401"}') == b""
        return AuthResult(success=False, handled=False, message="535 5.7.3 Authentication unsuccessful")


class Provider:
    def __init__(self, certificates, folder, running):
        self.tokens = running.enter_context(TokenService())
        threading.Thread(target=self.tokens.serve_forever, args=[0.05], daemon=True).start()
        running.callback(self.tokens.shutdown)
        self.post = TokenPostOffice(self.tokens)
        self.ports = {"smtp+tls": free_port(), "smtp+ssl": free_port(), "imaps": free_port()}
        for scheme, options in {
            "smtp+tls": {"tls_context": certificates.context, "require_starttls": True, "auth_required": True},
            "smtp+ssl": {"ssl_context": certificates.context, "auth_require_tls": False},
        }.items():
            server = Controller(self.post, "127.0.0.1", self.ports[scheme], server_hostname="localhost", **options)
            server.start()
            running.callback(server.stop)
        options = folder / "oauth2.conf"
        options.write_text(INTROSPECTION.format(port=self.tokens.server_port))
        more = DOVECOT.format(**vars(certificates), options=options, port=self.ports["imaps"])
        self.imap = running.enter_context(dovecot(more))
        self.ports["imap+tls"] = self.imap.port
        self.key_file = folder / "key.json"
        key = self.tokens.key.as_pem(private=True).decode()
        self.key_file.write_text(json.dumps({"client_email": ACCOUNT, "private_key": key, "private_key_id": "one"}))

    def url(self, scheme, host="localhost", login=USER):
        return f"{scheme}://{login}@{host}:{self.ports[scheme]}"

    def variables(self, provider="microsoft", **changes):
        given = {"OAUTH": provider, "TOKEN_URL": self.tokens.url, "CLIENT_ID": "gleanery", "CLIENT_SECRET": SECRET}
        return {f"GLEANERY_MAIL_{name}": str(value) for name, value in (given | changes).items()}


@contextmanager
def mail_provider(certificates, folder):
    with ExitStack() as running:
        yield Provider(certificates, folder, running)
