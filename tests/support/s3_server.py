"""A real S3 server on loopback, with dummy keys."""

import socket
import subprocess
import time
from pathlib import Path

from programs import ROOT
from pyarrow import fs

PROGRAM = ROOT / "build/minio/bin/minio"
KEY, SECRET = "dummy-key", "dummy/secret+1"


class Server:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_SESSION_TOKEN": "",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": "/dev/null",
            "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
            "no_proxy": "127.0.0.1",
        }
        self.process = subprocess.Popen(
            [PROGRAM, "server", folder / "objects", "--quiet", f"--address=127.0.0.1:{port}"],
            env={
                "HOME": str(folder),
                "MINIO_ROOT_USER": KEY,
                "MINIO_ROOT_PASSWORD": SECRET,
                "MINIO_BROWSER": "off",
                "MINIO_UPDATE": "off",
                "MINIO_CI_CD": "on",
            },
        )
        while self.process.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.1)
        raise RuntimeError("the server has ended")


class Bucket:
    """Make it once the server's environment is set."""

    def __init__(self, server, name):
        self.name, self.url = name, f"s3://{name}"
        self.files = fs.S3FileSystem(
            endpoint_override=server.environment["AWS_ENDPOINT_URL"],
            region="us-east-1",
            allow_bucket_creation=True,
            retry_strategy=fs.AwsDefaultS3RetryStrategy(10),
        )
        self.files.create_dir(name)

    def put(self, key, content=None):
        """By default, the local file of that name."""
        with self.files.open_output_stream(f"{self.name}/{key}", compression=None) as stream:
            stream.write(Path(key).read_bytes() if content is None else content)
        return f"{self.url}/{key}"

    def get(self, key):
        with self.files.open_input_file(f"{self.name}/{key}") as stream:
            return stream.read()

    def names(self):
        found = self.files.get_file_info(fs.FileSelector(self.name, recursive=True))
        return sorted(one.path.partition("/")[2] for one in found if one.is_file)
