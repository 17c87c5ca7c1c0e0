"""The default detector, trained briefly, as users meet it."""

import io
import subprocess
import sys
from functools import partial

import made
import numpy as np
import pytest

import earmark
from earmark.audio.recording import Recording
from earmark.audio.stream import mono_blocks
from earmark.commands import printing
from earmark.commands.corpora import CorpusReader
from earmark.commands.training_set import open_dataset
from earmark.detection.network import mining, verifier
from earmark.detection.network.sides import material_of
from earmark.methods.sep.partitioning import Sep

WHISTLE, HUM, KNOCK = (made.sound(kind, 70) for kind in ("whistle", "hum", "knock"))
SCENE = made.scene(14, [(3, WHISTLE), (6, KNOCK), (9.5, HUM)])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("network")
    made.class_folders(folder, ("whistle",), 50)  # enough to hold some out
    made.class_folders(folder, ("hum", "knock"), 10, ("hum", "Noise"))
    earmark.train(folder, folder / "model", effort=0.3)
    return earmark.Model.load(folder / "model")


def found(model, audio, **options):
    return [(e.label, e.onset, e.offset) for e in earmark.detect(model, audio, **options)]


def near(*expected):
    return [pytest.approx(event, abs=0.12) for event in expected]


@pytest.mark.parametrize(
    "audio",
    [
        SCENE,
        SCENE / 100 + np.float32(0.1),
        SCENE / 20 + 0.1 * np.sin(np.arange(len(SCENE), dtype=np.float32) / 51),
        made.scene(14, [(3, WHISTLE), (9.5, HUM)], level=0),
    ],
    ids=["plain", "quiet with DC", "under mains hum", "in digital silence"],
)
def test_events_are_found_at_their_times(model, audio):
    assert found(model, audio) == near(("whistle", 3, 3.6), ("hum", 9.5, 10.1))


@pytest.mark.parametrize(
    "audio",
    [
        made.noise(60, 0.1),
        np.cumsum(made.noise(30)),
        np.r_[np.zeros(3 * made.RATE, np.float32), made.noise(20), made.noise(20, 0.1)],
    ],
    ids=["white", "brown", "rising"],
)
def test_backgrounds_give_no_event(model, audio):
    assert found(model, audio) == []


def test_close_events_stay_apart_unless_they_are_merged(model):
    audio = made.scene(14, [(2 + n, made.sound("whistle", 70 + n)) for n in range(10)])
    assert found(model, audio) == near(*(("whistle", 2 + n, 2.6 + n) for n in range(10)))
    assert found(model, audio, merge_gap=0.7) == near(("whistle", 2, 11.6))


def test_events_of_different_classes_may_overlap(model):
    audio = made.scene(9, [(3, np.tile(HUM, 4)), (4, WHISTLE)])
    assert sorted(found(model, audio, merge_gap=0.3)) == near(("hum", 3, 5.4), ("whistle", 4, 4.6))


def test_a_file_may_be_all_event(model):
    assert found(model, WHISTLE) == near(("whistle", 0, 0.6))


def test_a_sound_that_goes_on_is_one_event_and_is_reported_about_a_second_after_its_end(model):
    audio = made.scene(45, [(4, np.resize(HUM, 35 * made.RATE))])
    delivered = 0

    def blocks():
        nonlocal delivered
        for block in np.split(audio[:, None], 4500):
            delivered += len(block)
            yield block

    heard = model.candidates(mono_blocks(Recording(made.RATE, 1, blocks())))
    lags = [
        delivered / made.RATE - one.offset
        for one in heard
        if one.score >= model.threshold(one.label)
    ]
    assert max(lags) < 1.25
    assert found(model, audio) == near(("hum", 4, 39))


def test_a_file_and_a_slow_stream_give_the_same_events(model, tmp_path):
    path = made.write(tmp_path / "a.wav", np.outer(SCENE, [1, 0.7]), 15_000)
    stream = io.BufferedReader(io.BytesIO(path.read_bytes()), 999)
    stream.read1 = lambda count: stream.read(min(count, 999))
    one, other = (
        [(event.onset, event.offset, event.score) for event in earmark.detect(model, source)]
        for source in (path, stream)
    )
    assert one == other != []


def test_a_threshold_filters_events_and_never_moves_them(model):
    audio = made.scene(40, [(2 + 2 * n, WHISTLE * 0.7**n) for n in range(18)])
    everything = list(earmark.detect(model, audio, threshold=0))
    middle = float(np.median([event.score for event in everything]))
    kept = list(earmark.detect(model, audio, threshold=middle))
    assert kept == [event for event in everything if event.score >= middle] != everything


def test_each_class_gets_its_own_threshold_and_is_told_the_cost(model):
    audio = made.scene(36, [(2 + 3 * n, made.sound("whistle", n)) for n in range(10)])
    tuned = earmark.threshold(model, audio, per_hour=310)
    assert [event[0] for event in found(tuned, audio)] == ["whistle"] * 3
    assert tuned.threshold("hum") <= model.threshold("hum")
    lines = "\n".join(printing.threshold_lines(earmark.info(tuned)))
    assert f"(was {model.threshold('whistle'):.4g}): finds" in lines


def test_training_tells_of_its_thresholds_and_background(model):
    lines = "\n".join(printing.training_lines(earmark.info(model)))
    assert "never reported by detect: Noise" in lines
    assert "hum 0.8: too little" in lines
    assert lines.count("] of events in synthetic scenes of held-out clips") == 1


def test_detection_loads_no_training_library(model, tmp_path):
    model.save(tmp_path / "model")
    probe = (
        "import sys, earmark; events = list(earmark.detect(*sys.argv[1:]));"
        "print(len(events), {'jax', 'optax', 'sklearn'} & set(sys.modules))"
    )
    files = tmp_path / "model", made.write(tmp_path / "a.wav", SCENE)
    assert subprocess.check_output([sys.executable, "-c", probe, *files], text=True) == "2 set()\n"


def test_mining_keeps_the_background_and_leaves_out_the_events(model):
    audio = made.scene(90, [(2 + 4 * n, made.sound("whistle", 80 + n)) for n in range(22)], 0.01)
    hear = partial(model.finder._hear, verifier.describer(model))
    place = mining.learn_place(model.finder.network, hear, [[audio]], 0)
    assert sum(map(len, place.backgrounds)) > len(audio) / 2
    assert place.left_out >= 22
    assert max(np.abs(one).max() / one.std() for one in place.backgrounds) < 6


def test_one_sound_and_nothing_else_trains_and_adapts(tmp_path):
    folder = made.class_folders(tmp_path, ("whistle",), 15) / "whistle"
    model = earmark.train(folder, effort=0.12)
    assert (model.classes, model.background) == (["background", "whistle"], ["background"])
    assert [one.label for one in earmark.predict(model, [WHISTLE, KNOCK])] == model.classes[::-1]
    events = [(2 + 5 * n, made.sound(("whistle", "knock")[n % 2], 80 + n)) for n in range(14)]
    place = made.scene(75, events, 0.01)
    (tmp_path / "place.txt").write_text("2\t2.6\twhistle\n")
    adapted = earmark.adapt(model, made.write(tmp_path / "place.wav", place), corpus=folder)
    assert "flatter" in earmark.evaluate(adapted.model, tmp_path / "place.wav").warnings[0]
    assert "minutes of background" in adapted.message
    assert found(adapted.model, place) == near(*(("whistle", t, t + 0.6) for t, _ in events[::2]))


def test_scenes_for_training_and_for_the_check_share_no_source(tmp_path):
    made.class_folders(tmp_path / "clips", ("whistle", "hiss"), 50, ("whistle", "other"))
    made.annotated_folder(tmp_path / "days", ("hum",))
    for seed in range(5):
        made.write(tmp_path / f"noise/{seed}.wav", made.noise(1, seed=seed))
    corpora, reading = [tmp_path / "clips", tmp_path / "days"], CorpusReader(r"^[a-z]+\d+")
    with open_dataset(corpora, Sep(), reading, tmp_path / "noise") as dataset:
        sources = material_of(dataset, (), 0)
        group_of = dict(
            zip((one.tobytes() for one in dataset.signals), dataset.groups, strict=True)
        )

        def heard(side):
            mixer = side.mixer
            return [
                {group_of[clip.tobytes()] for clip in (*mixer.clips["whistle"], *mixer.others)},
                {stretch.tobytes() for noise in mixer.noises for stretch in noise.segments},
                {sound.tobytes() for sound in (*mixer.distractors, *mixer.surroundings)},
                {excerpt.scene.signal.tobytes() for excerpt in side.excerpts},
            ]

        for training, held in zip(heard(sources.training), heard(sources.held), strict=True):
            assert len(training) > len(held) > len(training & held) == 0
