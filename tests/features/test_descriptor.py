import numpy as np
import pytest
from scipy.signal import sawtooth

from earmark.arrays import SAMPLE_RATE
from earmark.audio.levels import at_standard_level
from earmark.features import foreground
from earmark.features.descriptor import extract
from earmark.features.foreground import HOP, find_foreground
from earmark.features.front_end import FrontEnd
from earmark.features.modulation import roughness
from earmark.scenes.noise import add_noise

SECONDS = np.arange(SAMPLE_RATE) / SAMPLE_RATE


def describe(signal):
    return extract(at_standard_level(signal), FrontEnd())


def hiss(length, seed=0):
    return np.random.default_rng(seed).standard_normal(length, np.float32)


def call(pitch_hz):
    """Half a second of a harmonic tone, between two quarter seconds of silence."""
    tone = sawtooth(2 * np.pi * pitch_hz * SECONDS[: SAMPLE_RATE // 2])
    return at_standard_level(np.pad(tone * np.hanning(len(tone)), SAMPLE_RATE // 4))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("length", [1, 2, 127, 512, 993, 1200, 40_000])
@pytest.mark.parametrize("content", ["hiss", "constant", "silent_inside", "silent"])
def test_any_clip_gives_one_finite_row_of_the_same_width(length, content):
    signal = np.ones(length) if content == "constant" else hiss(length)
    if content == "silent_inside":
        signal[1:-1] = 0
    row = describe(signal * (content != "silent"))
    assert row.shape == (1, describe(call(200)).size)
    assert row.dtype == np.float32
    assert np.isfinite(row).all()


def test_gain_does_not_matter():
    signal = add_noise(call(300), hiss(SAMPLE_RATE), 20)
    np.testing.assert_allclose(extract(4 * signal, FrontEnd()), describe(signal), atol=0.02)


def test_repeating_a_sound_matters_less_than_changing_its_pitch():
    low, high = (add_noise(call(pitch), hiss(SAMPLE_RATE), 10) for pitch in (200, 500))
    repeated = np.linalg.norm(describe(np.tile(low, 4)) - describe(low))
    assert repeated < 0.7 * np.linalg.norm(describe(high) - describe(low))


def test_frame_weights_find_the_event_in_noise():
    heard = find_foreground(add_noise(call(400), hiss(SAMPLE_RATE), 0))
    during = slice(SAMPLE_RATE // 4 // HOP, 3 * SAMPLE_RATE // 4 // HOP)
    assert heard.salience[during].sum() > 0.8
    assert heard.loudness[during].sum() > 0.6


def test_a_fluttering_tone_is_rougher_than_a_steady_one():
    steady = at_standard_level(np.sin(2 * np.pi * 1500 * SECONDS))
    fluttering = at_standard_level(steady * (1 + 0.8 * np.sin(2 * np.pi * 70 * SECONDS)))
    smooth, rough = (roughness(tone, find_foreground(tone))[0] for tone in (steady, fluttering))
    assert (rough - smooth).max() > np.log(100)


def test_quantiles_match_numpy():
    values, weights = hiss(101), foreground.unit_sum(hiss(101, seed=1) ** 2)
    shares = (0.1, 0.5, 0.9)
    np.testing.assert_array_equal(
        foreground.quantiles(values, shares), np.quantile(values, shares, method="nearest")
    )
    np.testing.assert_array_equal(
        foreground.weighted_quantiles(values, weights, shares),
        np.quantile(values, shares, weights=weights, method="inverted_cdf"),
    )
