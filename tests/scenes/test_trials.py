import made
import numpy as np
import pytest
from scipy.signal import fftconvolve

from earmark.audio.hearing import SPEECH_BAND
from earmark.audio.levels import power
from earmark.corpus.folds import assign_folds
from earmark.corpus.ingest import ingest
from earmark.corpus.listing import CorpusSource
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import cross_validation
from earmark.detection.finder import Event
from earmark.errors import EarmarkError
from earmark.experiment.event_task import fold_trials, measure_detections, search_folds
from earmark.experiment.rehearing import Originals
from earmark.scenes.conditions import Condition
from earmark.scenes.noise import Noise
from earmark.scenes.render import Renderer
from earmark.scenes.rooms import reverberate_stream
from earmark.scenes.trials import SceneMaker, recording_trial

LABELS = np.resize(["hum", "other"], 60)
SIGNALS = [
    made.sound("hum" if label == "hum" else "knock", row) for row, label in enumerate(LABELS)
]
MANIFEST = Manifest(assign_folds(made.manifest(LABELS, np.arange(60) // 3).clips, 3, 0))
FOLDS = cross_validation(MANIFEST, MANIFEST.column("fold"))
NOISE = Noise([made.noise(18, seed=seed) for seed in range(4)])
RENDERER = Renderer(Condition.parse("fan_10dB"), "test", 0, NOISE)


def test_scenes_hold_their_own_folds_clips_and_count_each_stretch_of_noise_once():
    maker, seconds, others = SceneMaker(MANIFEST, SIGNALS, RENDERER, ["hum"], 600), 0, 0
    for index, fold in enumerate(FOLDS):
        trials = list(maker.trials(fold.test, index, len(FOLDS)))
        sounds = [sound for trial in trials for sound in trial.sounds]
        assert not {sound.group for sound in sounds} & set(MANIFEST.groups[fold.train])
        assert sum(one.label == "hum" for one in sounds) == np.sum(LABELS[fold.test] == "hum")
        seconds += sum(trial.seconds for trial in trials if trial.distinct)
        others += sum(one.label == "other" for one in sounds)
        (audio,), (onset, offset, *_) = trials[-1].blocks, trials[-1].sounds[0]
        during = power(audio[round(onset * made.RATE) : round(offset * made.RATE)])
        assert during / 0.003**2 == pytest.approx(1 + 10, rel=0.1)
    assert (seconds, others) == (72, 12)


class StuckOn:
    classes = ("hum", "other")

    def with_background(self, labels):
        return self

    hearing = SPEECH_BAND

    def threshold(self, label):
        return 0.5

    def candidates(self, blocks):
        yield Event(0, sum(map(len, blocks)) / made.RATE, "hum", 1, None)


def test_a_target_that_a_folds_detector_never_heard_is_named():
    with pytest.raises(EarmarkError, match="fold 1 never heard 'cry'"):
        search_folds([StuckOn()] * 3, FOLDS, [[]] * 3, ["cry"])


def test_one_event_over_a_whole_scene_finds_nothing_and_is_false_once_a_stretch(tmp_path):
    trials = fold_trials(
        FOLDS, ["hum"], MANIFEST, SIGNALS, [], RENDERER, 120, [SPEECH_BAND] * 3, Originals({}, [])
    )
    found = search_folds([StuckOn()] * 3, FOLDS, trials, ["hum"])
    found.save(tmp_path / "found.csv")
    measured = measure_detections(tmp_path / "found.csv", MANIFEST, 0)
    value, low, high = measured["found"].estimate.interval()
    assert (value, low, measured["found"].tested) == (0, 0, 30)
    assert high > 0
    assert measured["false_alarms_per_hour"].estimate.interval().value == pytest.approx(
        4 * 3600 / 72
    )


def test_a_recordings_events_stand_at_the_snr_above_the_added_noise(tmp_path):
    entries = CorpusSource(str(made.annotated_folder(tmp_path / "days", count=3))).entries()
    recording = ingest(entries, tmp_path / "audio.npy", None, 0).recordings[0]
    clean = np.concatenate(list(recording.blocks()))
    added = np.concatenate(list(recording_trial(recording, RENDERER).blocks)) - clean
    events = [clean[round(a * made.RATE) : round(b * made.RATE)] for a, b, _ in recording.events]
    assert power(np.concatenate(events)) / power(added) == pytest.approx(10, rel=0.03)


@pytest.mark.parametrize("length", [20, 5000, 20_000])
def test_a_stream_in_a_room_equals_one_convolution(length):
    signal, response = made.noise(2)[:length], np.r_[np.zeros(50), 1, made.noise(0.05)]
    whole = fftconvolve(signal, response / np.linalg.norm(response))[50 : 50 + length]
    heard = np.concatenate(list(reverberate_stream(np.array_split(signal, 7), response)))
    np.testing.assert_allclose(heard, whole, atol=1e-6)
