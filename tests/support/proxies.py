"""A real HTTP proxy on loopback: Squid, or tinyproxy with TEST_PROXY=tinyproxy. Ask it only for loopback servers."""

import os
import signal
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from crawler.http.outbound_proxy import OutboundProxy
from tests.support.needs import eventually, program
from tests.support.servers import free_port, is_listening, running

KIND = os.environ.get("TEST_PROXY", "squid")
USERNAME = "archive"
PASSWORD = "open-sesame"
HASHED_PASSWORD = "$apr1$gleanery$0jpWuPxu86LVAeOycaGE61"  # by `openssl passwd -apr1`
FORBIDDEN_ADDRESS = "127.0.0.3"
SQUIDS_OWN_NAME = "site.example"  # for 127.0.0.1

# As Squid comes, it opens tunnels to the secure ports alone, and caches in memory.
SQUID = """
http_port 127.0.0.1:{port}
auth_param basic program /usr/lib/squid/basic_ncsa_auth {folder}/passwords
auth_param basic children 1
acl members proxy_auth REQUIRED
acl SSL_ports port {tunnel_ports}
acl forbidden dstdomain -n {forbidden}
http_access deny CONNECT !SSL_ports
http_access deny forbidden
http_access allow members
http_access deny all
hosts_file {folder}/hosts
visible_hostname gateway.example
pid_filename none
access_log none
cache_log /dev/null
netdb_filename none
pinger_enable off
max_filedescriptors 1024
cache_mem 8 MB
"""
TINYPROXY = """
Listen 127.0.0.1
Port {port}
BasicAuth {username} {password}
Filter "{folder}/filter"
ViaProxyName "gateway.example"
"""


class Proxy:
    def __init__(self, folder, tunnel_ports):
        self.port = free_port()
        self.url = f"http://{USERNAME}:{PASSWORD}@127.0.0.1:{self.port}"
        self._running = ExitStack()
        values = {"port": self.port, "folder": folder, "username": USERNAME, "password": PASSWORD}
        configuration = folder / "proxy.conf"
        if KIND == "squid":
            self._command = [program("squid"), "-N", "-n", f"test{self.port}", "-f", configuration]
            (folder / "passwords").write_text(f"{USERNAME}:{HASHED_PASSWORD}\n")
            (folder / "hosts").write_text(f"127.0.0.1 localhost {SQUIDS_OWN_NAME}\n")
            ports = " ".join(map(str, tunnel_ports))
            configuration.write_text(SQUID.format(**values, tunnel_ports=ports, forbidden=FORBIDDEN_ADDRESS))
        else:
            self._command = [program("tinyproxy"), "-d", "-c", configuration]
            (folder / "filter").write_text(f"{FORBIDDEN_ADDRESS}\n")
            ports = "".join(f"ConnectPort {port}\n" for port in tunnel_ports)
            configuration.write_text(TINYPROXY.format(**values) + ports)

    def setting(self, exceptions="", dns=""):
        return OutboundProxy.parse(self.url, exceptions, dns)

    def start(self):
        self._running.enter_context(running(self._command, signal.SIGKILL))
        eventually(lambda: is_listening(self.port), 30)

    def stop(self):
        self._running.close()
        for segment in Path("/dev/shm").glob(f"test{self.port}-*"):  # a Squid that is killed leaves them
            segment.unlink()


@contextmanager
def http_proxy(tunnel_ports):
    """A running proxy that asks for a password, and opens tunnels only to these ports."""
    with tempfile.TemporaryDirectory(prefix="gleanery-proxy-") as folder:
        os.chmod(folder, 0o755)  # Squid gives up being root
        proxy = Proxy(Path(folder), tunnel_ports)
        try:
            proxy.start()
            yield proxy
        finally:
            proxy.stop()
