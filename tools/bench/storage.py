"""Times a workload over S3: MinIO on this machine, behind a relay that delays every request.

python3 tools/bench/storage.py build/tools/bench/headrace-bench workloads/
"""

import argparse
import json
import os
import shlex
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from minio_server import KEY_ID, REGION, SECRET_KEY, running_minio

FILES_OF = {
    "scan": "photos-*.tfrecord",
    "photos": "photos-*.tfrecord",
    "lines": "lines-*.tfrecord",
    "tokens": "tokens-*.tfrecord",
}
PIPE_BYTES = 1 << 20


def pass_requests(client: socket.socket, server: socket.socket, delay: float) -> None:
    with suppress(OSError):
        while request := client.recv(1 << 16):
            time.sleep(delay)
            server.sendall(request)
    with suppress(OSError):
        server.shutdown(socket.SHUT_RDWR)


def pass_answers(server: socket.socket, client: socket.socket) -> None:
    """Within the kernel, so that the relay takes little of the processors that it shares."""
    outlet, inlet = os.pipe()
    with suppress(OSError):
        while size := os.splice(server.fileno(), inlet, PIPE_BYTES):
            while size > 0:
                size -= os.splice(outlet, client.fileno(), size)
    os.close(outlet)
    os.close(inlet)


def relay_connection(client: socket.socket, port: int, delay: float) -> None:
    with client, socket.create_connection(("127.0.0.1", port)) as server:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        requests = threading.Thread(target=pass_requests, args=(client, server, delay), daemon=True)
        requests.start()
        pass_answers(server, client)
        requests.join()


def start_relay(port: int, delay: float) -> int:
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)

    def accept() -> None:
        while True:
            arguments = (listener.accept()[0], port, delay)
            threading.Thread(target=relay_connection, args=arguments, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return int(listener.getsockname()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", help="the command that runs headrace-bench")
    parser.add_argument("folder", type=Path, help="what make_workloads.py wrote")
    parser.add_argument("--workload", choices=FILES_OF, default="scan")
    parser.add_argument("--delay-ms", type=float, nargs="+", default=[30])
    options = parser.parse_args()

    pattern = FILES_OF[options.workload]
    megabytes = sum(file.stat().st_size for file in options.folder.glob(pattern)) / 1e6
    with running_minio() as minio:
        minio.upload("workloads", options.folder, pattern)
        for delay in options.delay_ms:
            settings = {
                "PATH": os.environ["PATH"],
                "AWS_ACCESS_KEY_ID": KEY_ID,
                "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
                "AWS_REGION": REGION,
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{start_relay(minio.port, delay / 1000)}",
            }
            command = [*shlex.split(options.bench), options.workload, "s3://workloads"]
            result = json.loads(subprocess.check_output(command, env=settings))
            speed = megabytes * result["elements_per_s"] / result["elements"]
            print(json.dumps(result | {"delay_ms": delay, "megabytes_per_s": round(speed)}))


if __name__ == "__main__":
    main()
