"""Buckets and their credentials, against a server on the loopback address."""

import shutil

import pytest
from support import column, needs_curl

import headrace as hr

pytestmark = needs_curl


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_a_public_bucket_gives_the_local_rows(server, records, scheme):
    shutil.copytree(records, server.folder / "train")
    assert column(hr.tfrecord(f"{scheme}://data/train"), "record") == column(
        hr.tfrecord(records), "record"
    )
