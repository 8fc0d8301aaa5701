"""nginx with the file that we ship. Only what belongs to the machine is changed: names, ports and the certificate."""

import ssl
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.needs import ROOT, eventually, program
from tests.support.servers import free_port, is_listening, running

MAIN = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    access_log off;
    gzip on;  # as in Debian
    include gleanery.conf;
    server {{
        listen 127.0.0.1:{untuned};
        location / {{ proxy_pass http://127.0.0.1:{port}; proxy_set_header Host $http_host; }}
    }}
}}
"""
CERTIFY = (
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout privkey.pem "
    "-addext subjectAltName=DNS:localhost,IP:127.0.0.1 -out fullchain.pem"
)


@contextmanager
def nginx(folder, port):
    """In front of `port`. `untuned` is the port of a second proxy, which has nginx's default buffers."""
    ports = SimpleNamespace(http=free_port(), https=free_port(), untuned=free_port())
    folder.mkdir()
    subprocess.run([program("openssl"), *CERTIFY.split()], cwd=folder, check=True, capture_output=True)
    shipped = (ROOT / "deploy/nginx.conf").read_text()
    for old, new in {
        "127.0.0.1:8000;": f"127.0.0.1:{port};",
        "listen 80;": f"listen 127.0.0.1:{ports.http};",
        "listen [::]:80;": f"listen 127.0.0.2:{ports.http};",
        "listen 443 ": f"listen 127.0.0.1:{ports.https} ",
        "listen [::]:443 ": f"listen 127.0.0.2:{ports.https} ",
        "archive.example.org replay.example.net": "localhost 127.0.0.1",
        "/etc/ssl/gleanery/": f"{folder}/",
    }.items():
        assert old in shipped
        shipped = shipped.replace(old, new)
    (folder / "gleanery.conf").write_text(shipped)
    (folder / "nginx.conf").write_text(MAIN.format(port=port, untuned=ports.untuned))
    log = folder / "errors.txt"
    with running([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", log]) as process:
        eventually(lambda: is_listening(ports.https) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield SimpleNamespace(ports=ports, tls=ssl.create_default_context(cafile=folder / "fullchain.pem"))
