"""A throwaway S3 server, SeaweedFS, on loopback."""

import itertools
import json
import signal
from contextlib import contextmanager

from tests.support.needs import eventually, program
from tests.support.servers import free_port, is_listening, running

KEY, SECRET = "tests", "for/the/tests"


class S3:
    def __init__(self, port):
        import boto3

        self.endpoint, self._numbers = f"http://127.0.0.1:{port}", itertools.count()
        keys = {"aws_access_key_id": KEY, "aws_secret_access_key": SECRET}
        self.client = boto3.client("s3", endpoint_url=self.endpoint, region_name="us-east-1", **keys)

    def new_address(self, *, versions=False):
        """For GLEANERY_STORE or GLEANERY_REPLICAS."""
        self.client.create_bucket(Bucket=(name := f"bucket-{next(self._numbers)}"))
        if versions:
            self.client.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
        return f"s3://{KEY}:{SECRET}@{name}/archive?endpoint={self.endpoint}&region=us-east-1"


@contextmanager
def seaweedfs(folder):
    weed = program("weed")
    identity = {"name": "tests", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = {}
    while len(set(ports.values())) < len(names):
        ports = {name: free_port() for name in names}
    command = [
        *(weed, "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
        *("-master.peers=none", "-master.volumeSizeLimitMB=16", "-volume.max=200", "-volume.minFreeSpace=0"),
        *("-s3", f"-s3.config={folder / 's3.json'}", "-s3.port.iceberg=0"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    with running(command, signal.SIGKILL, cwd=folder) as process:
        eventually(lambda: is_listening(ports["s3.port"]) or process.poll() is not None)
        assert process.poll() is None, "SeaweedFS did not start"
        yield S3(ports["s3.port"])
