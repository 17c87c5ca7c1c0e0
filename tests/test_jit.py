import os
import subprocess
import sys

import pytest

SCRIPT = """
import resource, sys
from earmark.features.jit import compiled

@compiled
def double(value):
    return 2 * value

resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
print(double(21))
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "loop.py").write_text(SCRIPT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return lambda room: subprocess.check_output(
        [sys.executable, tmp_path / "loop.py", str(room)], env=environment, text=True
    )


def test_a_cache_that_is_full_or_damaged_costs_only_a_compilation(run, tmp_path):
    assert run(room=100) == run(room=2**30) == "42\n"
    (index,) = tmp_path.glob("cache/**/*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert run(room=2**30) == "42\n"
