import weakref

import made
import numpy as np
import pytest

from earmark.features.front_end import FrontEnd, Unpacked, pack
from earmark.features.reuse import keep, reused
from earmark.storage.ragged import write_ragged


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("kind", ["cepstra", "spectra"])
def test_packed_features_are_smaller_and_come_back_each_time(kind, dtype, tmp_path):
    front_end, file = FrontEnd(delta_reach=3), tmp_path / "packed.npy"
    clips = (made.take("knock", 1), made.noise(2), made.noise(0.01))
    signals = [clip.astype(dtype) for clip in clips]
    expected = [front_end.extract(kind, signal) for signal in signals]
    write_ragged(file, (pack(kind, front_end, signal) for signal in signals))
    assert file.stat().st_size < 0.6 * sum(one.nbytes for one in expected)
    unpacked = Unpacked(file, kind, front_end)
    for row in [0, 1, 2] * 3:
        error = np.abs(expected[row]).max() * 2**-14 * (kind == "cepstra")
        np.testing.assert_allclose(unpacked[row], expected[row], rtol=0, atol=error, strict=True)


def test_results_are_reused_only_for_kept_clips_and_go_with_them():
    kept, other, calls = np.ones(3), np.ones(3), []

    def doubled(clip):
        calls.append(clip is other)
        return 2 * clip

    keep(kept)
    results = [reused(doubled, clip, "doubled") for clip in (kept, other) * 2]
    assert calls == [False, True, True]
    assert reused(np.negative, kept, "negated").tolist() == [-1] * 3
    result = weakref.ref(results[0])
    del kept, results
    assert result() is None
