import pytest
from support import EXAMPLES, run_python


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """A folder of 1,000 records with id, label, dense and tokens, in 3 files."""
    folder = tmp_path_factory.mktemp("samples") / "data" / "train"
    run_python(EXAMPLES / "write_records.py", folder)
    return folder
