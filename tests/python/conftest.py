import pytest
from support import EXAMPLES, Server, run_python


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """A folder of 1,000 records with id, label, dense and tokens, in 3 files."""
    folder = tmp_path_factory.mktemp("samples") / "data" / "train"
    run_python(EXAMPLES / "write_records.py", folder)
    return folder


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves its `folder` as s3://data/ and gs://data/."""
    with Server(tmp_path / "bucket") as running:
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", running.url)
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", running.url)
        yield running
