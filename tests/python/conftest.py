import os

import pytest
from support import EXAMPLES, Server, run_python

# No test may find a real account, or ask a metadata address. google-auth reads this on import.
for name in list(os.environ):
    if name.startswith(("AWS_", "CLOUDSDK_", "GCE_", "GOOGLE_")):
        del os.environ[name]
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """A folder of 1,000 records with id, label, dense and tokens, in 3 files."""
    folder = tmp_path_factory.mktemp("samples") / "data" / "train"
    run_python(EXAMPLES / "write_records.py", folder)
    return folder


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves its `folder` as s3://data/ and gs://data/.

    The home folder is new and the PATH has only what install() puts there, so no vendor's real
    command or file is found.
    """
    with Server(tmp_path) as running:
        monkeypatch.setenv("HOME", str(running.home))
        monkeypatch.setenv("PATH", str(running.home))
        monkeypatch.setenv("BOTO_CONFIG", str(running.home / ".boto"))
        monkeypatch.setenv("GCE_METADATA_IP", running.url.removeprefix("http://"))
        monkeypatch.setenv("GCE_METADATA_HOST", running.url.removeprefix("http://"))
        monkeypatch.setenv("GCE_METADATA_ROOT", running.url.removeprefix("http://"))
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", running.url)
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", running.url)
        yield running


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HEADRACE_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
