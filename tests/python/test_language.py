"""Packing, and mixing by tokens."""

import re

import numpy as np
import pytest
from support import ROOT

import headrace as hr


def documents(lengths):
    return hr.from_generator(
        lambda: ({"tokens": np.full(length, i + 1)} for i, length in enumerate(lengths))
    )


def test_pack_takes_a_field_or_a_list():
    [row] = documents([2, 1]).pack("tokens", 4, padding_values=-1)
    assert row["tokens"].tolist() == [1, 1, 2, -1]
    assert row["tokens_segment_ids"].tolist() == [1, 1, 2, 0]
    assert row["tokens_positions"].dtype == np.int32
    both = documents([3, 2]).copy("tokens", "labels")
    cut = both.pack(["tokens", "labels"], 4, method="concatenate", padding_values={"labels": -100})
    assert [row["labels"].tolist() for row in cut] == [[1, 1, 1, 2], [2, -100, -100, -100]]
    with pytest.raises(hr.DataError, match="truncate"):
        list(documents([5]).pack("tokens", 4))
    with pytest.raises(ValueError, match="best_fit"):
        documents([1]).pack("tokens", 4, method="first_fit")


def test_the_manuals_page(records, monkeypatch):
    monkeypatch.chdir(records.parent.parent)
    page = (ROOT / "docs" / "language.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.S | re.M)
    assert len(blocks) >= 3
    exec("\n".join(blocks), {})
