"""A web server with faults, on the loopback address. It serves a folder as the bucket "data":
through S3's API, through Cloud Storage's JSON API, and plainly under /data/.

For each folder named on its standard input it starts afresh, prints its port, and then answers one
line for each command, until "end". The commands are the methods of Control.
"""

import gzip
import json
import os
import re
import ssl
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path
from urllib.parse import parse_qsl, quote_plus, unquote, urlsplit

sys.path.append(str(Path(__file__).resolve().parents[4] / "tools/bench"))
sys.dont_write_bytecode = True

from gates import Denied, Hub, Private, error_page  # noqa: E402


def tag_of(file):
    return f'"{file.stat().st_mtime_ns}-{file.stat().st_ino}"'


def generation_of(file):
    return str(file.stat().st_mtime_ns // 1000 + file.stat().st_ino)


def page_of_keys(query, token):
    """Up to 50 objects and folders, and the next page's token if there is one."""
    prefix, first = query.get("prefix", ""), int(query.get(token, 0))
    keys = {str(file.relative_to(FOLDER)) for file in FOLDER.rglob("*") if file.is_file()}
    keys = {key for key in keys if key.startswith(prefix)}
    if "delimiter" in query:
        keys = {prefix + "".join(key[len(prefix) :].partition("/")[:2]) for key in keys}
    page = sorted(keys)[first : first + 50]
    objects = {key: FOLDER / key for key in page if not key.endswith("/")}
    folders = [key for key in page if key.endswith("/")]
    return objects, folders, str(first + 50) if first + 50 < len(keys) else None


def s3_listing(query):
    objects, folders, token = page_of_keys(query, "continuation-token")
    page = "<ListBucketResult><EncodingType>url</EncodingType>"
    for key, file in objects.items():
        page += f"<Contents><Key>{quote_plus(key)}</Key><Size>{file.stat().st_size}</Size>"
        page += f"<ETag>{tag_of(file)}</ETag></Contents>"
    for key in folders:
        page += f"<CommonPrefixes><Prefix>{quote_plus(key)}</Prefix></CommonPrefixes>"
    if token:
        page += "<IsTruncated>true</IsTruncated>"
        page += f"<NextContinuationToken>{token}</NextContinuationToken>"
    return 200, {}, f"{page}</ListBucketResult>".encode()


def gcs_listing(query):
    objects, folders, token = page_of_keys(query, "pageToken")
    items = [
        {"name": key, "size": str(file.stat().st_size), "generation": generation_of(file)}
        for key, file in objects.items()
    ]
    page = {"items": items, "prefixes": folders, "nextPageToken": token}
    return 200, {}, json.dumps({name: part for name, part in page.items() if part}).encode()


def part_of(file, first, last):
    size = file.stat().st_size
    if first >= size:
        return error_page(416, "InvalidRange")
    with file.open("rb") as stream:
        stream.seek(first)
        body = stream.read(last + 1 - first)
    extent = f"bytes {first}-{first + len(body) - 1}/{size}"
    return 206, {"Content-Range": extent, "ETag": tag_of(file)}, body


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        control.add("connections")
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        ends = [int(end) for end in re.findall(r"\d+", self.headers.get("Range", ""))]
        fault = control.next_fault(self.path.partition("?target=")[0], ends[1:])
        if self.headers["Authorization"] or self.headers["x-amz-security-token"]:
            control.add("credentials-at-" + self.headers["Host"].split(":")[0])
        control.add("answering")
        control.add("requests")
        control.add("at-once")
        control.join_crowd()
        control.add("at-once", -1)
        if fault != "hang-up":
            self.send(*self.answer(fault, ends), fault)
        control.add("answering", -1)
        self.close_connection = fault in ("hang-up", "drop", "stall")

    def answer(self, fault, ends):
        if fault.isdigit():
            return error_page(int(fault), "Injected")
        if fault == "idle":
            return error_page(400, "RequestTimeout")
        if fault == "come-back-later":
            return error_page(429, "SlowDown", {"Retry-After": "1"})
        if fault == "wrong-region":
            return error_page(301, "PermanentRedirect", {"x-amz-bucket-region": "ap-far-1"})
        if fault == "moved" and "/ap-far-1/" not in self.headers.get("Authorization", ""):
            return error_page(301, "PermanentRedirect", {"x-amz-bucket-region": "ap-far-1"})
        if fault == "no-path-style" and not self.headers["Host"].startswith("data."):
            return error_page(400, "PathStyleRequestNotAllowed")
        if fault == "redirect" and not self.headers["Host"].startswith("localhost"):
            return 307, {"Location": f"http://localhost:{port}{self.path}"}, b""
        if fault == "circle":
            return 302, {"Location": self.path}, b""
        if fault == "web-page":
            return 200, {}, b"<html>Welcome</html>"
        if control.minio:
            return self.forward()
        return control.answer_at_gates(self) or self.answer_from_folder(fault, ends)

    def answer_from_folder(self, fault, ends):
        url = urlsplit(("/data" if self.headers["Host"].startswith("data.") else "") + self.path)
        if "/storage/v1/b/" in url.path:
            return self.answer_as_gcs(url.path, dict(parse_qsl(url.query)), fault, ends)
        if "list-type" in url.query:
            return s3_listing(dict(parse_qsl(url.query)))
        file = FOLDER / unquote(url.path).removeprefix("/data/")
        # New versions of libcurl spell the escapes of a redirect in capitals.
        query = (
            url.query.replace("%2F", "%2f") if "localhost" in self.headers["Host"] else url.query
        )
        if query not in ("", "Signature=s3cret%2f+*") or not file.is_file():
            return error_page(403, "AccessDenied") if url.query else error_page(404, "NoSuchKey")
        return self.answer_with(file, fault, ends)

    def answer_as_gcs(self, path, query, fault, ends):
        if path == "/storage/v1/b/data/o":
            return gcs_listing(query)
        key = re.fullmatch("/download/storage/v1/b/data/o/([^/]+)", path)
        if not key or query["alt"] != "media" or not (file := FOLDER / unquote(key[1])).is_file():
            return 404, {}, b"No such object"
        if query.get("generation", generation_of(file)) != generation_of(file):
            return 404, {}, b"No such object"
        if fault == "stored-gzip" and self.headers["Accept-Encoding"] != "gzip":
            return 200, {}, gzip.decompress(file.read_bytes())
        status, headers, body = self.answer_with(file, fault, ends)
        return status, headers | {"x-goog-generation": generation_of(file)}, body

    def answer_with(self, file, fault, ends):
        if fault == "no-ranges" or not ends:
            return 200, {}, file.read_bytes()
        first, last = ends
        status, headers, body = part_of(
            file, first, (first + last) // 2 if fault == "half" else last
        )
        if fault in ("compress", "compress-in-chunks", "stored-gzip"):
            headers["Content-Encoding"] = "gzip"
        return status, headers, gzip.compress(body) if fault.startswith("compress") else body

    def forward(self):
        with closing(HTTPConnection("127.0.0.1", control.minio.port)) as upstream:
            upstream.request("GET", self.path, headers=dict(self.headers))
            reply = upstream.getresponse()
            headers = {name: text for name, text in reply.getheaders() if name != "Content-Length"}
            return reply.status, headers, reply.read()

    def send(self, status, headers, body, fault):
        self.send_response_only(status)
        framing = {"Content-Length": len(body)}
        if fault == "compress-in-chunks":
            framing = {"Transfer-Encoding": "chunked"}
            body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
        for name, text in (headers | framing).items():
            self.send_header(name, text)
        self.end_headers()
        if fault in ("drop", "stall"):
            body = body[: len(body) // 2]
        if status == 206:
            control.add("bytes", len(body))
        self.wfile.write(body)
        if fault == "stall":
            control.add("stalled")
            with suppress(OSError):
                self.rfile.read()
            control.add("stalled", -1)


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Control:
    def __init__(self):
        self.lock = threading.RLock()
        self.cleanup = ExitStack()
        self.minio = None
        self.crowd, self.is_gathered = 0, threading.Event()
        self.counts, self.peaks = Counter(), Counter()
        self.gates = {}
        self.fail(0)

    def add(self, name, amount=1):
        with self.lock:
            self.counts[name] += amount
            self.peaks[name] = max(self.peaks[name], self.counts[name])

    def next_fault(self, path, last_byte):
        with self.lock:
            self.tries[(path, *last_byte)] += 1
            return next(self.faults) if self.tries[(path, *last_byte)] <= self.failures else ""

    def fail(self, failures, *faults):
        """Each request fails so many times, with these faults in turn."""
        with self.lock:
            self.tries, self.failures, self.faults = Counter(), int(failures), cycle(faults)

    def private(self, uses="inf", start="/"):
        """The paths that start so need credentials. See gates.py."""
        self.gates = self.gates | {"private": Private(self.add, float(uses), start)}

    def public(self):
        self.gates = {}

    def deny(self, word):
        """Denies all requests that have this word in their path."""
        self.gates = self.gates | {"deny": Denied(word)}

    def hub(self, uses, quota, seconds=1):
        """See gates.py."""
        self.gates = self.gates | {"hub": Hub(self.add, port, int(uses), int(quota), int(seconds))}

    def answer_at_gates(self, request):
        with self.lock:
            return next(filter(None, (gate.answer(request) for gate in self.gates.values())), None)

    def gather(self, crowd):
        """Answers nothing until so many requests wait at once, or for ten seconds."""
        self.crowd, self.is_gathered = int(crowd), threading.Event()

    def join_crowd(self):
        if self.counts["at-once"] < self.crowd:
            self.is_gathered.wait(10)
        self.is_gathered.set()

    def count(self, name):
        return self.counts[name]

    def take(self, name):
        """The highest that a count has been since it was last taken."""
        with self.lock:
            if name != "at-once":
                del self.counts[name]
            return self.peaks.pop(name, 0)

    def tls(self):
        """Gives another port, and the file of its self-signed certificate."""
        home = self.cleanup.enter_context(tempfile.TemporaryDirectory())
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key "
            "-out certificate -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        )
        subprocess.run(command.split(), cwd=home, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(f"{home}/certificate", f"{home}/key")
        return f"{Server(context).server_port} {home}/certificate"

    def upload(self):
        """Copies the folder to a new MinIO, passes all requests on to that, and gives its port."""
        from minio_server import running_minio

        self.minio = self.cleanup.enter_context(running_minio())
        self.minio.upload("data", FOLDER)
        return self.minio.port

    def session(self):
        """Gives temporary credentials for MinIO."""
        page = self.minio.ask("POST", "/", b"Action=AssumeRole&Version=2011-06-15", "sts").decode()
        names = ("AccessKeyId", "SecretAccessKey", "SessionToken")
        return " ".join(re.search(f"<{name}>(.*?)<", page)[1] for name in names)


def obey():
    with control.cleanup:
        print(port, flush=True)
        while (line := sys.stdin.readline().strip()) not in ("", "end"):
            command, *arguments = line.split()
            print(getattr(control, command)(*arguments), flush=True)


# A fork starts far sooner than Python does.
while folder := sys.stdin.readline().strip():
    if os.fork() == 0:
        FOLDER, control, port = Path(folder), Control(), Server().server_port
        obey()
        os._exit(0)
    if os.wait()[1] != 0:
        break
    print("ended", flush=True)
