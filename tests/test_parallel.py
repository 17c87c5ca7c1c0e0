import os

import pytest

from earmark.errors import EarmarkError
from earmark.parallel import THREADS_VARIABLE, forked_map


@pytest.mark.parametrize("cores", ["1", "3"])
def test_forked_work_keeps_its_order_and_its_errors(cores, monkeypatch):
    monkeypatch.setenv(THREADS_VARIABLE, cores)
    numbers, workers = zip(*forked_map(lambda number: (number, os.getpid()), 40), strict=True)
    assert numbers == tuple(range(40))
    assert (os.getpid() in workers) == (cores == "1" or os.uname().sysname != "Linux")

    def fail(number):
        raise EarmarkError(f"clip {number} is bad")

    with pytest.raises(EarmarkError, match="clip 0"):
        list(forked_map(fail, 40))
