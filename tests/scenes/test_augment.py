import numpy as np
import pytest

from earmark.arrays import SAMPLE_RATE
from earmark.audio.levels import ACTIVE_RMS, active_power, at_standard_level
from earmark.scenes.augment import augment
from earmark.scenes.noise import Noise
from earmark.seeds import generator


def tone(hertz, seconds):
    times = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    return at_standard_level(np.sin(2 * np.pi * hertz * times))


def copies(signal, noises, count=60):
    return [augment(signal, noises, generator("copy", number)) for number in range(count)]


def share_between(signal, low_hz, high_hz):
    powers = np.abs(np.fft.rfft(signal * np.hanning(len(signal)))) ** 2
    hertz = np.fft.rfftfreq(len(signal), 1 / SAMPLE_RATE)
    return powers[(low_hz < hertz) & (hertz < high_hz)].sum() / powers.sum()


def test_a_copy_depends_only_on_its_generator_and_changes_no_input():
    signal, recording = tone(1000, 0.5), tone(2500, 2)
    first, second = (copies(signal, [Noise([recording])], 20) for _ in range(2))
    for (one, _), (other, _) in zip(first, second, strict=True):
        np.testing.assert_array_equal(one, other)
    assert len({one.tobytes() for one, _ in first}) > 15
    np.testing.assert_array_equal(signal, tone(1000, 0.5))
    np.testing.assert_array_equal(recording, tone(2500, 2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("length", [1, 2, 63, 64, 4000])
def test_copies_of_any_clip_are_float32_at_the_standard_level(length):
    signal = at_standard_level(generator("clip").standard_normal(length))
    for copy, _ in copies(signal, [], 30):
        assert copy.dtype == np.float32
        assert np.sqrt(active_power(copy)) == pytest.approx(ACTIVE_RMS, rel=1e-3)


def test_the_reported_snr_describes_generated_noise():
    made = copies(tone(1000, 0.5), [])
    snrs = np.array([snr for _, snr in made])
    shares = np.array([share_between(copy, 800, 1250) for copy, _ in made])
    noisy = np.isfinite(snrs)
    assert 0 < (~noisy).sum() < len(made) / 2
    assert shares[~noisy].min() > 0.98
    measured = 10 * np.log10(shares / (1 - shares))
    assert abs(np.median(measured[noisy] - snrs[noisy])) < 3
    assert np.corrcoef(measured[noisy], snrs[noisy])[0, 1] > 0.7


def test_a_given_noise_is_heard():
    def drowned(noises):
        made = copies(tone(500, 0.5), noises)
        return sum(share_between(copy, 1900, 3300) > 0.2 for copy, _ in made)

    assert drowned([Noise([tone(2500, 2)])]) >= drowned([]) + 4


def test_only_noisy_copies_get_margins():
    signal = tone(1000, 0.2)
    snrs = [snr for copy, snr in copies(signal, []) if len(copy) > 1.5 * len(signal)]
    assert len(snrs) > 5
    assert np.isfinite(snrs).all()
