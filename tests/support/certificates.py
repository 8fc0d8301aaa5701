"""A private authority, and a certificate from it that is good for the name localhost but not for 127.0.0.1."""

import os
import ssl
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.needs import program

NEW = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
AUTHORITY = f"{NEW} -subj /CN=Exampleton -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign"
SERVER = (
    f"{NEW} -subj /CN=localhost -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key "
    "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
)


@pytest.fixture(scope="session")
def certificates():
    with tempfile.TemporaryDirectory(prefix="gleanery-certificates-") as name:
        folder = Path(name)
        for arguments in (AUTHORITY, SERVER):
            subprocess.run([program("openssl"), *arguments.split()], cwd=folder, check=True, capture_output=True)
        os.chmod(folder, 0o755)  # servers give up being root
        os.chmod(folder / "key.pem", 0o644)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
        files = {"authority": "ca.pem", "certificate": "cert.pem", "key": "key.pem"}
        yield SimpleNamespace(context=context, **{role: str(folder / file) for role, file in files.items()})
