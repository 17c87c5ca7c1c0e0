import made
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.audio.levels import active_power
from earmark.errors import EarmarkError
from earmark.scenes.conditions import Condition
from earmark.scenes.noise import Noise
from earmark.scenes.render import Renderer
from earmark.scenes.rooms import recorded_rt60, reverberate, simulate


def renderer(snr_db, recording, side="test"):
    return Renderer(Condition(noise="n", snr_db=snr_db), side, 0, Noise.for_side([recording], side))


@given(st.floats(-20, 30), st.integers(0, 40), st.text(max_size=4))
def test_snr_is_within_a_tenth_of_a_decibel_however_the_event_is_padded(snr_db, padding, name):
    event = made.noise(0.512, 0.05, seed=1)
    clip = np.pad(event, 256 * padding)
    swelling = made.noise(4, 1.0) * np.linspace(0.2, 3, 4 * made.RATE, dtype=np.float32)
    rendered = renderer(snr_db, swelling)(clip, name)
    achieved = 10 * np.log10(np.mean(event**2) / np.mean((rendered.signal - clip) ** 2))
    assert achieved == pytest.approx(snr_db, abs=0.1)
    assert rendered.snr_db == pytest.approx(achieved, abs=0.1)


@given(st.integers(1, 3000), st.integers(0, 99))
def test_training_and_testing_never_share_a_sample_of_noise(length, seed):
    numbered, rng = np.arange(1, 2001, dtype=np.float32), np.random.default_rng(seed)
    train, test = (
        Noise.for_side([numbered], side).excerpt(length, rng) for side in ("train", "test")
    )
    assert len(train) == len(test) == length
    assert train.max() < test.min()


def test_silent_excerpts_are_redrawn():
    gappy, rng = (
        Noise([np.r_[np.zeros(8000, np.float32), made.noise(0.5)]]),
        np.random.default_rng(0),
    )
    assert all(gappy.excerpt(500, rng).any() for _ in range(50))


def test_a_render_depends_on_its_clip_and_not_on_those_before_it():
    render, clip = renderer(0, made.noise(4)), made.sound("hum")
    first, other, again = (render(clip, name).signal for name in ("a", "b", "a"))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("rt60", [0.15, 0.3, 0.5, 0.7, 2.0])
def test_rooms_decay_within_five_percent_of_their_rt60(rt60):
    train, test = simulate(rt60, "train", 0), simulate(rt60, "test", 0)
    for response in train + test:
        decay = 10 * np.log10(np.cumsum(response[::-1].astype(float) ** 2)[::-1] + 1e-30)
        span = np.flatnonzero((decay < decay[0] - 5) & (decay > decay[0] - 35))
        assert -60 / np.polyfit(span / made.RATE, decay[span], 1)[0] == pytest.approx(
            rt60, rel=0.05
        )
    assert not any(np.array_equal(one, other) for one in train for other in test)


def test_reverberation_is_convolution_aligned_to_the_direct_path_at_the_same_level():
    response = np.r_[np.zeros(70), 1, np.zeros(200), -1.2, 0.3].astype(np.float32)
    signal = made.sound("knock")
    heard, expected = (
        reverberate(signal, response),
        np.convolve(signal, response)[70:][: len(signal)],
    )
    assert np.corrcoef(heard, expected)[0, 1] > 0.9999
    assert active_power(heard) == pytest.approx(active_power(signal), rel=1e-3)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("a_b_0.0dB", "a_b_0dB"),
        ("n_-0dB", "n_0dB"),
        ("n_+5db+rt60_0.50s", "rt60_0.5s+n_5dB"),
        ("room_hall", "room_hall"),
    ],
)
def test_a_condition_has_one_name(written, name):
    assert Condition.parse(written).name == name


@pytest.mark.parametrize(
    "name", ["rt60_0s", "rt60_40s", "babble", "a_1dB+b_1dB", "room_a+rt60_1s", "../a_1dB"]
)
def test_impossible_conditions_are_refused(name):
    with pytest.raises(EarmarkError, match=r"Write|Choose"):
        Condition.parse(name)


@pytest.mark.parametrize("floor_db", [30, 45, 60, 200])
@pytest.mark.parametrize("rt60", [0.4, 1.2])
def test_a_recorded_rooms_rt60_ignores_its_noise_floor(rt60, floor_db):
    decay = made.noise(5, 1.0) * 10 ** (-3 * np.arange(5 * made.RATE) / made.RATE / rt60)
    response = (decay + made.noise(5, 10 ** (-floor_db / 20), seed=1)).astype(np.float32)
    assert recorded_rt60(response) == pytest.approx(rt60, rel=0.1)
