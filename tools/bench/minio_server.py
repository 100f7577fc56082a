"""A real S3 server on the loopback address, for the tests and the benchmark of object storage."""

import hashlib
import hmac
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

KEY_ID = "loopback-key-id"
SECRET_KEY = "loopback/secret+key"
REGION = "eu-west-9"


def signed_headers(method: str, path: str, body: bytes, port: int, service: str) -> dict[str, str]:
    """AWS Signature Version 4, for a request without a query."""
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    body_hash = hashlib.sha256(body).hexdigest()
    headers = {"host": f"127.0.0.1:{port}", "x-amz-content-sha256": body_hash, "x-amz-date": now}
    names = ";".join(headers)
    lines = [f"{name}:{value}" for name, value in headers.items()]
    request = "\n".join([method, path, "", *lines, "", names, body_hash])
    scope = f"{now[:8]}/{REGION}/{service}/aws4_request"
    text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
    digest = f"AWS4{SECRET_KEY}".encode()
    for part in [*scope.split("/"), text]:
        digest = hmac.digest(digest, part.encode(), "sha256")
    credential = f"Credential={KEY_ID}/{scope}, SignedHeaders={names}, Signature={digest.hex()}"
    return headers | {"authorization": f"AWS4-HMAC-SHA256 {credential}"}


class Minio:
    def __init__(self, port: int) -> None:
        self.port = port

    def ask(self, method: str, path: str, body: bytes = b"", service: str = "s3") -> bytes:
        headers = signed_headers(method, quote(path), body, self.port, service)
        if service == "sts":
            headers["content-type"] = "application/x-www-form-urlencoded"
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, quote(path), body, headers)
            response = connection.getresponse()
            answer = response.read()
        if response.status != 200:
            raise ConnectionError(f"{method} {path}: {response.status} {answer!r}")
        return answer

    def upload(self, bucket: str, folder: Path, pattern: str = "**/*") -> None:
        def put(file: Path) -> None:
            self.ask("PUT", f"/{bucket}/{file.relative_to(folder)}", file.read_bytes())

        self.ask("PUT", f"/{bucket}")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(put, filter(Path.is_file, folder.glob(pattern))))

    def wait_until_ready(self, process: "subprocess.Popen[bytes]") -> None:
        while process.poll() is None:
            with suppress(ConnectionError):
                self.ask("GET", "/")
                return
            time.sleep(0.05)
        raise RuntimeError("MinIO ended as it started")


@contextmanager
def running_minio() -> Iterator[Minio]:
    """Starts the `minio` on the PATH with an empty store, and with no contact to the outside."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        minio = Minio(free.getsockname()[1])
    with tempfile.TemporaryDirectory() as home:
        settings = {
            "HOME": home,
            "PATH": os.environ["PATH"],
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_DOMAIN": "localhost",  # It takes BUCKET.localhost for a virtual host.
            "MINIO_UPDATE": "off",
            "MINIO_REGION": REGION,
            "MINIO_ROOT_USER": KEY_ID,
            "MINIO_ROOT_PASSWORD": SECRET_KEY,
        }
        command = ["minio", "server", "--quiet", "--address", f"127.0.0.1:{minio.port}"]
        with subprocess.Popen(
            [*command, f"{home}/store"],
            env=settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        ) as process:
            try:
                minio.wait_until_ready(process)
                yield minio
            finally:
                process.kill()
