"""Credentials through the real botocore and google-auth, from servers on the loopback address."""

import http.server
import json
import shutil
import subprocess
import threading
from datetime import datetime, timedelta, timezone

import pytest
from support import needs_curl, run_script

pytestmark = needs_curl

OPENSSL = shutil.which("openssl")


class Issuer(http.server.BaseHTTPRequestHandler):
    """Gives new credentials each time, as a container's agent and Google's OAuth server do."""

    def log_message(self, *_):
        pass

    def answer(self, status, content):
        self.server.requests.append(f"{self.command} {self.path}")
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def do_GET(self):
        expiry = datetime.now(timezone.utc) + timedelta(hours=1)
        keys = {"AccessKeyId": f"good-{len(self.server.requests)}", "SecretAccessKey": "s3cret"}
        self.answer(200, keys | {"Token": "s3cret", "Expiration": expiry.isoformat()})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        token = {"access_token": f"good-{len(self.server.requests)}", "expires_in": 3600}
        self.answer(200, token if self.path == "/token" else {"id_token": "s3cret"})

    def do_CONNECT(self):
        self.answer(403, {})


@pytest.fixture
def issuer(bucket):
    with http.server.HTTPServer(("127.0.0.1", 0), Issuer) as running:
        running.requests, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def bucket(server, records):
    shutil.copytree(records, server.folder / "train")
    server.tell("private")
    return server


@pytest.fixture(autouse=True)
def nothing_leaves_this_host(issuer, monkeypatch):
    """Whatever a library asks of another host goes to the issuer, as its proxy."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ["http_proxy", "https_proxy"]:
        monkeypatch.setenv(name, issuer.url)
    yield
    assert [request for request in issuer.requests if request.split()[1][0] != "/"] == []


def read(url):
    """How many rows a new process reads, one request each, or its error."""
    script = """
        try:
            print(len(list(hr.tfrecord(sys.argv[1]).global_shuffle().take(200))))
        except hr.Error as error:
            print(error)
    """
    done = run_script(script, url)
    assert "s3cret" not in done.stdout + done.stderr
    return done.stdout.strip()


def use_service_account(bucket, monkeypatch, token_url):
    command = [OPENSSL, "genpkey", "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048"]
    account = {
        "type": "service_account",
        "project_id": "tests",
        "client_email": "reader@tests.invalid",
        "private_key": subprocess.run(command, check=True, capture_output=True, text=True).stdout,
        "token_uri": token_url,
    }
    (bucket.home / "account.json").write_text(json.dumps(account))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(bucket.home / "account.json"))


def test_a_public_bucket_imports_neither_library(bucket):
    bucket.tell("public")
    script = """
        hr.tfrecord(["s3://data/train", "gs://data/train"]).count()
        print({"botocore", "google.auth"} & set(sys.modules))
    """
    assert run_script(script).stdout == "set()\n"


def test_botocore_finds_a_profile(bucket, monkeypatch):
    assert "anonymous, since botocore raised NoCredentialsError." in read("s3://data/train")
    (bucket.home / ".aws").mkdir()
    profile = "[work]\naws_access_key_id = good-work\naws_secret_access_key = s3cret\n"
    (bucket.home / ".aws/credentials").write_text(profile)
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert read("s3://data/train") == "200"
    monkeypatch.setenv("AWS_PROFILE", "play")
    assert "botocore raised ProfileNotFound" in read("s3://data/train")


def test_botocore_renews_a_roles_credentials(bucket, issuer, monkeypatch):
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{issuer.url}/role")
    bucket.tell("private 60")
    assert read("s3://data/train") == "200"
    assert len(issuer.requests) >= 4


def test_what_a_credential_process_prints_stays_out_of_messages(bucket):
    bucket.install("vault", "echo s3cret; echo s3cret >&2; exit 1")
    (bucket.home / ".aws").mkdir()
    (bucket.home / ".aws/config").write_text("[default]\ncredential_process = vault\n")
    assert "botocore raised CredentialRetrievalError" in read("s3://data/train")


def test_google_auth_renews_a_service_accounts_token(bucket, issuer, monkeypatch):
    use_service_account(bucket, monkeypatch, f"{issuer.url}/token")
    bucket.tell("private 60")
    assert read("gs://data/train") == "200"
    assert len(issuer.requests) >= 4


def test_gclouds_own_login_serves_only_where_no_account_is_named(bucket, issuer, monkeypatch):
    assert "anonymous, since there is no `gcloud` command." in read("gs://data/train")
    bucket.install("gcloud", '[ "$2" = print-access-token ] && echo good-token')
    assert read("gs://data/train") == "200"
    use_service_account(bucket, monkeypatch, f"{issuer.url}/wrong")
    assert "google-auth raised RefreshError" in read("gs://data/train")
    (bucket.home / "account.json").write_text("s3cret")
    assert "google-auth raised DefaultCredentialsError" in read("gs://data/train")


def test_the_libraries_expiries_are_passed_on(bucket, issuer, monkeypatch):
    use_service_account(bucket, monkeypatch, f"{issuer.url}/token")
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{issuer.url}/role")
    monkeypatch.setenv("TZ", "FAR-11")
    script = """
        from headrace._credentials import search_with_botocore, search_with_google_auth
        for search in [search_with_botocore, search_with_google_auth]:
            print(round((search()._parts()[3] / 1000 - time.time()) / 3600))
    """
    assert run_script(script).stdout == "1\n1\n"
