"""Buckets and their credentials, against a server on the loopback address."""

import itertools
import re
import shutil
from datetime import datetime, timezone

import pytest
from support import ROOT, column, needs_curl, run_script

import headrace as hr

pytestmark = needs_curl

# As if they were not installed.
WITHOUT_LIBRARIES = "sys.modules['botocore'] = sys.modules['google.auth'] = None\n"


@pytest.fixture
def bucket(server, records):
    shutil.copytree(records, server.folder / "train")
    yield server
    for scope in ["s3://", "gs://"]:
        hr.set_credentials(scope, None)


def shuffled(path):
    return column(hr.tfrecord(path).global_shuffle().take(200).iterate(seed=7), "record")


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_a_public_bucket_gives_the_local_rows(bucket, records, scheme):
    assert shuffled(f"{scheme}://data/train") == shuffled(records)


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_a_callback_is_asked_again_whenever_its_credentials_are_refused(bucket, records, scheme):
    numbers = itertools.count()

    def renew():
        name = f"s3cret-good-{next(numbers)}"
        if scheme == "gs":
            return hr.Credentials(token=name, expiry=datetime.max.replace(tzinfo=timezone.utc))
        return hr.Credentials(key_id=name, secret_key="s3cret")

    bucket.tell("private 60")
    hr.set_credentials(f"{scheme}://", renew)
    assert shuffled(f"{scheme}://data/train") == shuffled(records)
    assert next(numbers) >= 4


def test_a_callbacks_failure_is_no_rows_fault(bucket):
    opened = hr.range(2).flat_map(lambda row: hr.tfrecord("gs://data/train")).ignore_errors()
    for callback, message in [
        (lambda: 1 / 0, "the callback for credentials failed: ZeroDivisionError"),
        (lambda: "s3cret", "must return headrace.Credentials, not str"),
        (lambda: hr.Credentials(token=b"s3cret"), "token must be a str, not bytes"),
        (lambda: hr.Credentials(token="s3cret", expiry=datetime.now()), "needs a time zone"),
        (lambda: hr.Credentials(token="s3cret\udc80"), "the callback for credentials failed"),
    ]:
        hr.set_credentials("gs://", callback)
        with pytest.raises(hr.Error, match=message) as caught:
            list(opened)
        assert "s3cret" not in str(caught.value)


def test_what_cannot_be_a_callback_or_a_scope_is_refused():
    given = hr.Credentials(key_id="s3cret", secret_key="s3cret", token="s3cret")
    assert "s3cret" not in repr(given)
    with pytest.raises(TypeError, match="a function that returns Credentials"):
        hr.set_credentials("s3://", given)
    with pytest.raises(hr.Error, match="is no scope"):
        hr.set_credentials("s3://bucket/train", lambda: given)


def test_without_the_vendors_libraries_their_commands_are_asked(bucket):
    bucket.install("aws", """echo '{"AccessKeyId": "good-key", "SecretAccessKey": "s3cret"}'""")
    bucket.install("gcloud", "echo good-token")
    bucket.tell("private")
    count = "print(hr.tfrecord(['s3://data/train', 'gs://data/train']).count())"
    assert run_script(WITHOUT_LIBRARIES + count).stdout == "2000\n"


def test_children_that_are_forked_during_a_renewal_renew_for_themselves(bucket):
    bucket.tell("private 20")
    script = """
        parent, is_asked, may_answer = os.getpid(), threading.Event(), threading.Event()

        def renew():
            if os.getpid() == parent and is_running:
                is_asked.set()
                may_answer.wait()
            return hr.Credentials(token=f"good-{os.getpid()}-{time.monotonic_ns()}")

        is_running = False
        hr.set_credentials("gs://", renew)
        records = hr.tfrecord("gs://data/train").global_shuffle(seed=7).take(60)
        records.count()
        is_running = True
        rows = []
        reader = threading.Thread(target=lambda: rows.extend(records))
        reader.start()
        is_asked.wait()
        if os.fork() == 0:
            os._exit(len(list(records)))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
        may_answer.set()
        reader.join()
        print(len(rows))
    """
    assert run_script(script).stdout == "60\n60\n"


@pytest.mark.parametrize("work", ["time.sleep(0.01)", "pass"])
def test_ctrl_c_and_the_exit_do_not_wait_for_a_callback(bucket, work):
    script = f"""
        def never():
            os.kill(os.getpid(), signal.SIGINT)
            while True:
                {work}

        signal.signal(signal.SIGINT, signal.default_int_handler)
        hr.set_credentials("gs://", never)
        try:
            hr.tfrecord("gs://data/train")
        except KeyboardInterrupt:
            print("interrupted")
    """
    done = run_script(script)
    assert (done.stdout, done.stderr) == ("interrupted\n", "")


def test_a_long_pause_that_a_server_asks_for_is_explained(server):
    (server.folder / "a").write_text("one")
    server.tell("hub 9 2 3600")  # The file and its index use up an hour's quota.
    url = f"{server.url}/hub/a"
    done = run_script("hr.list_files(sys.argv[1])", url.replace("//", "//me:s3cret@"))
    assert f'warning: the server of "{url}' in done.stderr
    assert done.stderr.endswith("takes no more requests for 600 s.\n")


def test_the_manuals_example(bucket, monkeypatch):
    (code,) = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "docs/storage.md").read_text(), re.S | re.M
    )
    (bucket.home / "token").write_text("good-token\n")
    monkeypatch.chdir(bucket.home)
    bucket.tell("private")
    names = {}
    exec(code, names)
    hr.set_credentials("gs://data", None)
    assert names["records"].count() == 1000
