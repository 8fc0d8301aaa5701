"""A mail server that can refuse, bounce and stall, and a throwaway Dovecot. Both listen on loopback only."""

import email
import email.policy
import grp
import os
import pwd
import shutil
import tempfile
import threading
import uuid
from contextlib import contextmanager
from pathlib import Path

from aiosmtpd.controller import Controller

from tests.support.needs import eventually, program
from tests.support.servers import free_port, is_listening, running

DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
ssl = no
disable_plaintext_auth = no
auth_failure_delay = 0
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
mail_location = maildir:{folder}/mail
passdb {{
  driver = static
  args = password=p@ss/word
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
"""


def delivery_report(original, recipient, action="failed", status="5.1.1"):
    """As RFC 3464 has it, with the message returned."""
    return (
        (
            "Return-Path: <>\nFrom: MAILER-DAEMON@mx.example\nTo: archive@library.example\nSubject: Delivery report\n"
            f"Message-ID: <{uuid.uuid4()}@mx.example>\nMIME-Version: 1.0\n"
            'Content-Type: multipart/report; report-type=delivery-status; boundary="part"\n\n'
            "--part\nContent-Type: text/plain\n\nThis is about your message.\n\n"
            "--part\nContent-Type: message/delivery-status\n\nReporting-MTA: dns; mx.example\n\n"
            f"Final-Recipient: rfc822; {recipient}\nAction: {action}\nStatus: {status}\n"
            f"Diagnostic-Code: smtp; {status[0]}50 {status} No such user here\n\n"
            "--part\nContent-Type: message/rfc822\n\n"
        ).encode()
        + bytes(original)
        + b"\n--part--\n"
    )


class PostOffice:
    """`delivered` holds what it took. `replies` refuses recipients; `on_data` sees each message before it is taken."""

    def __init__(self):
        self.port, self.delivered, self.replies = free_port(), [], {}
        self.on_data, self._server = lambda message, server: None, None

    def start(self):
        self._server = Controller(self, hostname="127.0.0.1", port=self.port, server_hostname="localhost")
        self._server.start()
        return self

    def stop(self):
        if self._server:
            self._server.stop()
            self._server = None

    @property
    def recipients(self):
        return [message.envelope_to for message in self.delivered]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.replies:
            envelope.rcpt_tos.append(address)
        return self.replies.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        (message.envelope_to,) = envelope.rcpt_tos
        self.delivered.append(message)
        return self.on_data(message, server) or "250 OK"

    def kill_at(self, count, process):
        """The worst moment: the server has the message, and the sender has not heard so. Returns an Event."""
        killed = threading.Event()

        def kill(message, server):
            if len(self.delivered) == count:
                process.kill()
                process.wait()
                killed.set()

        self.on_data = kill
        return killed


class Imap:
    def __init__(self, folder, port, owner):
        self.folder, self._owner = folder, owner
        self.port = port
        self.url = f"imap://archive:p%40ss%2Fword@127.0.0.1:{port}/INBOX"

    def deliver(self, raw):
        draft = self.folder / "mail/tmp" / uuid.uuid4().hex
        draft.write_bytes(raw)
        shutil.chown(draft, self._owner)
        draft.rename(self.folder / "mail/new" / draft.name)

    def empty(self):
        for message in (*self.folder.glob("mail/new/*"), *self.folder.glob("mail/cur/*")):
            message.unlink()


@contextmanager
def dovecot(more=""):
    """`more` is added to its configuration."""
    command, port = program("dovecot"), free_port()
    account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    user, group = account.pw_name, grp.getgrgid(account.pw_gid).gr_name
    with tempfile.TemporaryDirectory(prefix="gleanery-imap-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        for part in ("", "mail", "mail/new", "mail/cur", "mail/tmp"):
            (folder / part).mkdir(exist_ok=True)
            shutil.chown(folder / part, user)
        (folder / "dovecot.conf").write_text(DOVECOT.format(folder=folder, port=port, user=user, group=group) + more)
        options = {"user": user, "group": group} if os.geteuid() == 0 else {}
        with running([command, "-F", "-c", folder / "dovecot.conf"], cwd=folder, **options) as process:
            eventually(lambda: is_listening(port) or process.poll() is not None)
            assert process.poll() is None, "Dovecot did not start"
            yield Imap(folder, port, user)
