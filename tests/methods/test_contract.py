"""What holds for every method, and for the files that store them."""

import json
import zipfile
from pathlib import Path

import made
import numpy as np
import pytest

import earmark
from earmark.errors import EarmarkError
from earmark.methods.sep.partitioning import Sep
from earmark.methods.system import METHODS, build, describe
from earmark.model.model import Model

FIXTURES = Path(__file__).parents[1] / "fixtures"


def untrained(method):
    if method == "fusion":
        parts = [describe(Sep(cepstra=one)) for one in ("mfcc", "gfcc")]
        return METHODS[method](parts=parts, weights=[0.3, 0.7])
    return METHODS[method]()


@pytest.mark.parametrize("kinds", [("whistle", "knock"), ("whistle", "knock", "hum")], ids=len)
@pytest.mark.parametrize("method", list(METHODS))
@pytest.mark.usefixtures("whisper_folder")
def test_every_method_learns_repeats_and_survives_its_file(method, kinds, tmp_path):
    system, labels = untrained(method), np.resize(kinds, 36)
    signals = [
        made.sound(kind, seed, 0.4 * 1.6 ** kinds.index(kind)) for seed, kind in enumerate(labels)
    ]
    clips = [
        system.front_end.extract(system.features, one + made.noise(len(one) / made.RATE))
        for one in signals
    ]
    settings = describe(system)
    scores = system.fit(clips[:24], labels[:24]).decision_function(clips[24:])
    assert describe(system) == settings
    assert scores.shape == (12, len(kinds))
    assert (system.predict(clips[24:]) == labels[24:]).mean() > 0.9
    np.testing.assert_allclose(system.decision_function(clips[-1:]), scores[-1:], atol=1e-4)
    np.testing.assert_array_equal(
        build(settings).fit(clips[:24], labels[:24]).decision_function(clips[24:]), scores
    )
    Model(system).save(tmp_path / "model")
    np.testing.assert_allclose(
        Model.load(tmp_path / "model").system.decision_function(clips[24:]), scores, atol=1e-6
    )


def test_robust_refuses_frames_and_vectors_of_another_length():
    rows, labels = np.random.default_rng(0).normal(size=(8, 1, 6)), [0, 1] * 4
    system, frames = METHODS["robust"]().fit(rows, labels), np.tile(rows, (1, 3, 1))
    for wrong in (frames, np.tile(rows, 2)):
        with pytest.raises(EarmarkError, match=r"needs \(1, 6\)"):
            system.predict(wrong)
    with pytest.raises(EarmarkError, match="pool its frames"):
        system.fit(frames, labels)


@pytest.mark.parametrize("method", ["robust", "sep", "asst"])
def test_files_of_format_1_give_the_scores_that_they_gave_when_written(method):
    expected = json.loads((FIXTURES / "format1.json").read_text())[method]
    found = earmark.predict(
        FIXTURES / f"format1-{method}.earmark", [made.take(kind, 50) for kind in expected]
    )
    for prediction, (kind, scores) in zip(found, expected.items(), strict=True):
        assert prediction.label == kind
        assert prediction.scores == pytest.approx(scores, abs=2e-3)


def test_a_file_of_format_2_gives_the_events_and_scores_that_it_gave_when_written():
    expected = json.loads((FIXTURES / "format2.json").read_text())
    sounds = [made.take(kind, 50) for kind in ("whistle", "hum")]
    model = Model.load(FIXTURES / "format2-network.earmark")
    scores = [one.scores for one in earmark.predict(model, sounds)]
    assert scores == [pytest.approx(one, abs=2e-3) for one in expected["scores"]]
    events = earmark.detect(model, made.scene(8, zip((2, 5), sounds, strict=True), 0.05))
    assert [[one.label, one.onset, one.offset, one.score] for one in events] == [
        pytest.approx(one, abs=2e-3) for one in expected["events"]
    ]


def test_a_file_of_format_3_hears_at_its_rate_and_joins_a_long_sound_as_it_did_when_written():
    expected = json.loads((FIXTURES / "format3.json").read_text())
    long = np.resize(made.sound("hum", 50, 3)[4000:-4000], 25 * made.RATE)
    audio = made.scene(32, [(2, made.take("whistle", 50)), (5, long)], 0.02)
    events = earmark.detect(FIXTURES / "format3-network.earmark", audio, rate=96_000)
    assert [[one.label, one.onset, one.offset, one.score] for one in events] == [
        pytest.approx(one, abs=2e-3) for one in expected["events"]
    ]


def test_a_stored_encoder_gives_the_scores_that_it_gave_when_written():
    expected = json.loads((FIXTURES / "format2.json").read_text())["pretrained"]
    sounds = [made.take(kind, 50) for kind in ("whistle", "hum")]
    found = earmark.predict(FIXTURES / "format2-pretrained.earmark", sounds)
    assert [one.scores for one in found] == [pytest.approx(one, abs=2e-4) for one in expected]


def test_a_file_of_format_1_keeps_its_scores_when_saved_again(tmp_path):
    clip = made.take("whistle", 50) + np.sin(np.arange(6400, dtype=np.float32) / 51)
    Model.load(FIXTURES / "format1-robust.earmark").save(tmp_path / "model")
    again = Model.load(tmp_path / "model")
    assert not again.system.front_end.focus
    assert earmark.predict(again, clip) == earmark.predict(
        FIXTURES / "format1-robust.earmark", clip
    )


def test_damaged_foreign_and_newer_files_are_refused(model_file, tmp_path):
    content, path = model_file.read_bytes(), tmp_path / "bad.npz"
    flipped = bytearray(content)
    flipped[len(content) // 2] ^= 0xFF
    for damaged in (b"", b"text", content[:-99], bytes(flipped)):
        path.write_bytes(damaged)
        with pytest.raises(EarmarkError, match="damaged, or is not"):
            Model.load(path)
    np.savez(path, header=np.array([{"pickled": True}]))
    with pytest.raises(EarmarkError, match="damaged, or is not"):
        Model.load(path)
    with zipfile.ZipFile(model_file) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"version": 3', b'"version": 4'))
    with pytest.raises(EarmarkError, match=r"version 4.*Upgrade"):
        Model.load(path)
