from dataclasses import replace

import made
import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from earmark.arrays import SAMPLE_RATE
from earmark.audio.levels import at_standard_level
from earmark.features.descriptor import extract
from earmark.features.front_end import FrontEnd
from earmark.methods.dataset import Dataset
from earmark.methods.robust import adaptation
from earmark.methods.robust.adaptation import adapt_robust
from earmark.methods.robust.classifiers import Robust
from earmark.scenes.background import learn_background
from earmark.scenes.noise import add_noise
from earmark.seeds import generator

PITCHES = {"high": 1500, "low": 700, "middle": 1000}


def beep(label, rng):
    times = np.arange(SAMPLE_RATE // 4) / SAMPLE_RATE
    tone = np.sin(2 * np.pi * PITCHES[label] * rng.uniform(0.95, 1.05) * times)
    signal = np.pad(tone * np.hanning(len(tone)), (SAMPLE_RATE // 3, SAMPLE_RATE // 10))
    return at_standard_level(signal + rng.normal(0, 0.003, len(signal)))


def drone(length, rng):
    """Noise around the low class's pitch, so that every beep heard in it sounds low."""
    band = butter(2, (500, 800), "bandpass", fs=SAMPLE_RATE, output="sos")
    return at_standard_level(sosfilt(band, rng.normal(size=length)) + rng.normal(0, 0.02, length))


def in_place(labels, seed, snr_db=0):
    rng = generator("place", seed)
    beeps = [beep(label, rng) for label in labels]
    return [at_standard_level(add_noise(one, drone(len(one), rng), snr_db)) for one in beeps]


def describe(signals):
    return [extract(signal, FrontEnd()) for signal in signals]


@pytest.fixture(scope="module")
def labelled():
    labels, rng = np.repeat(list(PITCHES), 12), generator("labelled")
    signals = [beep(label, rng) for label in labels]
    return Dataset(made.manifest(labels, np.arange(len(labels)) // 2), [describe(signals)], signals)


@pytest.fixture(scope="module")
def system(labelled):
    return Robust().fit_dataset(labelled)


@pytest.mark.parametrize("heard", [list(PITCHES) * 8, ["high"] * 24], ids=["mixed", "one_class"])
def test_adapting_removes_errors_on_new_clips_and_leaves_its_input(system, labelled, heard):
    stored = {name: array.copy() for name, array in system.learned().items()}
    result = adapt_robust(system, labelled, in_place(heard, 0))
    labels = np.repeat(list(PITCHES), 15)
    clips = describe(in_place(labels, 1))
    before, after = (np.mean(one.predict(clips) != labels) for one in (system, result.system))
    assert result.accepted
    assert after < 0.1 < before
    assert result.pseudo_labels <= len(heard) * len(set(heard)) / len(PITCHES)
    scores, targets, _ = result.held_out
    wrong = scores.argmax(axis=1) != targets
    assert wrong.mean() == pytest.approx(result.error_after)
    np.testing.assert_equal(system.learned(), stored)


def test_clear_events_are_pseudo_labelled_up_to_an_equal_share_a_class(
    system, labelled, monkeypatch
):
    monkeypatch.setattr(adaptation, "_CONFIDENT_MARGIN", 0.2)  # few pass the usual one
    result = adapt_robust(system, labelled, in_place(["high"] * 20 + ["middle"] * 4, 0, snr_db=8))
    assert 2 < result.pseudo_labels <= 24 / len(PITCHES) + 4


def test_background_alone_gets_no_pseudo_labels(system, labelled):
    rng = generator("empty room")
    result = adapt_robust(system, labelled, [drone(2 * SAMPLE_RATE, rng) for _ in range(12)])
    assert result.accepted
    assert result.pseudo_labels == 0


def test_a_harmful_update_is_declined(system, labelled, monkeypatch):
    honest = Robust.corrected
    monkeypatch.setattr(
        Robust,
        "corrected",
        lambda self, clips, targets, ridge: honest(self, clips, (targets + 1) % 3, ridge),
    )
    result = adapt_robust(system, labelled, in_place(list(PITCHES) * 8, 0))
    assert result.system is system
    assert not result.accepted
    assert result.error_after > result.error_before


def test_held_out_groups_are_unseen_so_arbitrary_labels_stay_unlearnable():
    rng = generator("arbitrary")
    times = np.arange(SAMPLE_RATE // 4) / SAMPLE_RATE
    tones = [np.sin(2 * np.pi * hertz * times) for hertz in np.geomspace(1200, 6000, 12)]
    signals = [at_standard_level(np.pad(tone, 2000)) for tone in tones for _ in range(3)]
    groups = np.arange(len(signals)) // 3
    labelled = Dataset(
        made.manifest(groups % 2, [f"{group:02}" for group in groups]), [describe(signals)], signals
    )
    system = Robust().fit_dataset(labelled)
    assert adapt_robust(system, labelled, [drone(10 * SAMPLE_RATE, rng)]).error_after > 0.3


@pytest.mark.parametrize("lengths", [[], [1, 100], [5 * SAMPLE_RATE]])
def test_nothing_or_silence_is_declined(system, labelled, lengths):
    result = adapt_robust(system, labelled, [np.zeros(length, np.float32) for length in lengths])
    assert result.system is system
    assert "too little background" in result.reason


def test_one_group_a_class_is_declined(system, labelled):
    result = adapt_robust(
        system,
        replace(labelled, manifest=made.manifest(labelled.labels, labelled.labels)),
        in_place(PITCHES, 0),
    )
    assert not result.accepted
    assert "groups" in result.reason


def test_a_steady_event_is_not_learned_as_background():
    rng = generator("steady")
    whistle = at_standard_level(np.sin(2 * np.pi * 3000 * np.arange(32_000) / SAMPLE_RATE))
    signals = [at_standard_level(drone(32_000, rng) + whistle * (n < 4)) for n in range(12)]
    background = learn_background(signals)
    powers = np.abs(np.fft.rfft(background.noise.excerpt(4 * SAMPLE_RATE, rng))) ** 2
    assert powers[4 * 2900 : 4 * 3100].sum() < 0.01 * powers.sum()
    assert background.novelty_db[:4].min() > 2 * background.novelty_db[4:].max()
