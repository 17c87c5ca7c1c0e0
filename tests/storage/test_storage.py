import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from earmark.features.cepstra import from_fixed_point, to_fixed_point
from earmark.storage.csv_files import escaped, read_csv, write_csv
from earmark.storage.files import atomic
from earmark.storage.ragged import Ragged, write_ragged


@given(st.lists(st.integers(1, 50), min_size=1, max_size=8))
def test_ragged_items_come_back_and_numpy_reads_them_joined(tmp_path_factory, lengths):
    path = tmp_path_factory.mktemp("ragged") / "a.npy"
    items = [np.random.default_rng(length).random((length, 3), np.float32) for length in lengths]
    write_ragged(path, iter(items))
    assert [item.tolist() for item in Ragged(path)] == [item.tolist() for item in items]
    np.testing.assert_array_equal(np.load(path), np.concatenate(items))


@given(st.text("'=+-@\t\n\r\",a1. é", max_size=6))
@example("'=a")
@example("a\rb")
def test_any_text_survives_a_csv_file(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    write_csv(path, [{"cell": text, text + "x": "1"}])
    assert read_csv(path) == [{"cell": text, text + "x": "1"}]


def test_formulas_become_text_and_numbers_stay():
    assert [escaped(cell) for cell in ("=1+1", "@a", "-x", "-5", "007")] == [
        "'=1+1",
        "'@a",
        "'-x",
        "-5",
        "007",
    ]


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as partial:
        partial.write_text("half")
        raise OSError("full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@given(arrays(np.float32, (5, 3), elements=st.floats(-1e6, 1e6, width=32)))
@example(np.array([[0.99999994, -0.99999994, 0]], np.float32))
def test_fixed_point_keeps_fourteen_bits_of_each_column(matrix):
    stored = to_fixed_point(matrix)
    restored = from_fixed_point(stored)
    assert (stored.dtype, restored.dtype) == (np.int16, np.float32)
    assert (np.abs(restored - matrix) <= np.abs(matrix).max(axis=0) * 2**-14 + 1e-30).all()
