"""Sounds above the speech band, made by declaring ordinary ones six times as fast."""

import made
import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

import earmark
from earmark.errors import EarmarkError

FAST = 6
RATE = FAST * made.RATE


def chirp(seed):
    """From 3 to 5 kHz, and so from 18 to 30 once it is sped up."""
    time = np.arange(round(0.6 * made.RATE)) / made.RATE
    pitch = np.random.default_rng(seed).uniform(3000, 3500)
    return (0.3 * np.sin(2 * np.pi * (pitch * time + 1200 * time**2))).astype(np.float32)


def days(folder, speed, first=0):
    for number in range(first, first + 3):
        starts = [1 + 2 * at + number / 10 for at in range(4)]
        audio = made.scene(11, [(start, chirp(round(10 * start))) for start in starts], 0)
        made.write(folder / f"{number}.wav", audio + made.noise(11, seed=number), speed * made.RATE)
        lines = (f"{start / speed}\t{(start + 0.6) / speed}\tchirp\n" for start in starts)
        (folder / f"{number}.txt").write_text("".join(lines))
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fast")
    said = made.earmark("train", days(folder / "days", FAST), "--effort", "0.25", cwd=folder).stderr
    assert f"It hears at {earmark.info(folder / 'days.earmark')['rate']} Hz" in said
    return folder / "days.earmark"


def test_the_rate_holds_the_events_and_their_times_are_true(model, tmp_path):
    assert 60_000 <= earmark.info(model)["rate"] <= RATE
    later = days(tmp_path / "later", FAST, first=5)
    assert earmark.evaluate(model, later).scores["f1"].iloc[-1] == 1
    first, *_ = earmark.detect(model, later / "5.wav", clips=tmp_path / "clips")
    assert (first.onset, first.offset) == pytest.approx((1.5 / FAST, 2.1 / FAST), abs=0.02)
    clip, rate = soundfile.read(min((tmp_path / "clips").glob("*.wav")))
    assert 18_000 < np.abs(np.fft.rfft(clip)).argmax() * rate / len(clip) < 30_000


def test_a_recording_that_cannot_hold_the_band_is_an_error(model, tmp_path):
    file = made.write(tmp_path / "phone.wav", made.noise(2), 44_100)
    for verb in earmark.detect, earmark.predict:
        with pytest.raises(EarmarkError, match=r"phone\.wav.*44100 Hz, is too low"):
            list(verb(model, file))


def test_the_page_plays_them_slowed_and_has_cards_though_nothing_is_reported(model, tmp_path):
    later, page = days(tmp_path / "later", FAST, first=5), tmp_path / "page.html"
    assert list(earmark.detect(model, later, threshold=3, report=page)) == []
    assert "times slower" in page.read_text()
    assert page.read_text().count("data:audio") >= 12


@pytest.mark.parametrize(
    ("speed", "given", "expected"), [(1, None, 16_000), (FAST, 32_000, 32_000)]
)
def test_the_speech_band_stays_and_a_given_rate_wins(tmp_path, speed, given, expected):
    model = earmark.train(days(tmp_path, speed), method="sep", model_rate=given)
    assert earmark.info(model)["rate"] == expected


def test_check_names_the_rate_and_a_model_takes_every_recorder_that_trained_it(tmp_path):
    folder = days(tmp_path / "days", FAST)
    audio, _ = soundfile.read(folder / "0.wav")
    made.write(folder / "0.wav", resample_poly(audio, 7, 12), 56_000)
    model = earmark.train(folder, method="sep")
    assert "hear it at 64000 Hz" in earmark.check(folder).contents
    assert earmark.info(model)["rate"] == 64_000
    assert list(earmark.detect(model, folder / "0.wav"))


def test_a_study_hears_at_the_same_rate_and_scores_in_true_time(tmp_path):
    days(tmp_path / "days", FAST)
    experiment = {"corpus": "days", "systems": ["sep"], "test": ["clean", "fan_20dB"]}
    made.write(tmp_path / "fan.wav", made.noise(20), RATE)
    config = {"corpora": {"days": "days"}, "noises": {"fan": "fan.wav"}}
    made.save_config(tmp_path, config | {"experiments": {"fast": experiment}})
    made.earmark("run", cwd=tmp_path)
    rows = earmark.load_results(tmp_path / "results/study/fast", "detections")
    assert rows["rate"].min() >= 60_000
    events = rows.query("kind == 'event'")
    assert events["onset"].min() == pytest.approx(1 / FAST, abs=1e-3)
    assert (events["onset_error"].abs() < 0.005).tolist() == [True] * 24
    metrics = earmark.load_results(tmp_path / "results/study/fast").query("metric == 'found'")
    assert metrics.query("test == 'clean'")["value"].item() == 1


def test_a_study_trains_in_its_condition_at_that_rate_and_leaves_no_scratch(tmp_path, monkeypatch):
    days(tmp_path / "days", FAST)
    made.write(tmp_path / "fan.wav", made.noise(20), RATE)
    config = {"corpora": {"days": "days"}, "noises": {"fan": "fan.wav"}}
    made.save_config(
        tmp_path, config | {"experiments": {"e": {"corpus": "days", "systems": "sep"}}}
    )
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    names = ("sep", "sep@fan_0dB", "sep@rt60_0.3s")
    targets = [f"results/study/deploy/days/{name}.earmark" for name in names]
    made.earmark("run", *targets, cwd=tmp_path)
    clean, *others = (earmark.Model.load(tmp_path / target) for target in targets)
    for model in others:
        assert model.hearing == clean.hearing
        assert not np.allclose(model.system.centre_, clean.system.centre_, atol=0.01)
    assert not [*tmp_path.rglob("heard.npy"), *tmp_path.rglob(".partial-*")]
