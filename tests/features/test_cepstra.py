import librosa
import made
import numpy as np
import pytest
from gammatone import filters
from scipy.fft import dct
from scipy.signal import sosfilt

from earmark.features.cepstra import active_frames, extract
from earmark.features.front_end import FrontEnd
from earmark.features.gammatone import centre_frequencies, cochleagram
from earmark.features.spectra import magnitudes

FRONT_END = FrontEnd()
SIGNAL = np.concatenate([made.take(kind, 3) for kind in ("whistle", "hiss", "hum", "knock")])
FOUND = extract(SIGNAL, FrontEnd(vad_steady_db=200))  # every frame counts as active


def with_deltas(static):
    slope = librosa.feature.delta(static, width=5, mode="nearest")
    return np.vstack([static, slope, librosa.feature.delta(slope, width=5, mode="nearest")]).T


def test_mfcc_matches_librosa():
    bands = librosa.feature.melspectrogram(
        y=SIGNAL,
        sr=made.RATE,
        n_fft=512,
        hop_length=128,
        window="hamming",
        center=False,
        power=1,
        n_mels=26,
        fmin=80,
        fmax=8000,
        htk=True,
        norm=None,
    )
    expected = with_deltas(librosa.feature.mfcc(S=np.log(bands), n_mfcc=13)[1:])
    np.testing.assert_allclose(FOUND[:, :36], expected, atol=1e-3)


def test_gfcc_matches_the_gammatone_package():
    bank = filters.make_erb_filters(made.RATE, filters.centre_freqs(made.RATE, 64, 50)[::-1])
    rectified = np.abs(filters.erb_filterbank(SIGNAL.astype(float), bank))
    levels = librosa.util.frame(rectified, frame_length=512, hop_length=128).mean(axis=1)
    expected = with_deltas(dct(np.cbrt(levels), axis=0, norm="ortho")[1:13])
    found = FOUND[:, 36:]
    assert min(np.corrcoef(found[:, k], expected[:, k])[0, 1] for k in range(36)) > 0.995
    assert np.linalg.norm(found - expected) < 0.02 * np.linalg.norm(expected)


@pytest.mark.parametrize(("bands", "channel"), [(64, 0), (64, 30), (64, 63), (20, 7), (100, 90)])
def test_each_gammatone_has_unit_gain_at_its_centre(bands, channel):
    hertz = centre_frequencies(bands, 50, 8000)[channel]
    tone = np.sin(2 * np.pi * hertz * np.arange(made.RATE) / made.RATE).astype(np.float32)
    levels = cochleagram(tone, FrontEnd(gammatone_bands=bands))[40:].mean(axis=0)
    assert levels[channel] == pytest.approx(2 / np.pi, rel=0.01)


@pytest.mark.parametrize("hop", [50, 100, 128])
def test_the_filter_bank_is_four_one_pole_sections_at_any_hop(hop):
    audio = np.concatenate([SIGNAL, np.zeros(4000, np.float32), SIGNAL[:2000]])
    found = cochleagram(audio, FrontEnd(frame=4 * hop, hop=hop))
    for channel, hertz in list(enumerate(centre_frequencies(64, 50, 8000)))[::9]:
        width = 1.019 * (hertz / 9.26449 + 24.7)
        sections = [[1, 0, 0, 1, -np.exp(2 * np.pi * (1j * hertz - width) / made.RATE), 0]] * 4
        output = np.abs(sosfilt(sections, audio).real)
        expected = librosa.util.frame(output, frame_length=4 * hop, hop_length=hop).mean(axis=0)
        levels = found[:, channel]
        np.testing.assert_allclose(levels / levels.max(), expected / expected.max(), atol=1e-4)


def test_features_do_not_depend_on_gain():
    loud, quiet = (FRONT_END.extract("cepstra", SIGNAL * gain) for gain in (1, 0.003))
    np.testing.assert_allclose(loud, quiet, atol=1e-3)


def test_the_vad_finds_an_event_in_noise():
    audio = made.scene(3, [(1.0, made.sound("whistle", seconds=1))], level=0.02)
    active = active_frames(magnitudes(audio, 512, 128), FRONT_END)
    assert active[125:245].all()
    assert not active[:115].any()
    assert not active[255:].any()


@pytest.mark.parametrize(
    "audio", [made.noise(2), made.sound("knock", seconds=0.2)], ids=["steady", "short"]
)
def test_the_vad_keeps_everything_without_a_noise_estimate(audio):
    assert active_frames(magnitudes(audio, 512, 128), FRONT_END).all()
