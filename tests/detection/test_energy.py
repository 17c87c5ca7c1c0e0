from types import SimpleNamespace
from unittest import mock

import made
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import earmark
from earmark.audio.recording import Recording
from earmark.audio.stream import mono_blocks
from earmark.detection.energy import Energy, Segment, segments

WHISTLE = made.sound("whistle", 70, 0.8)
SCENE = made.scene(14, [(3.0, WHISTLE), (9.5, made.sound("hum", 71, 0.7))])


def spans(audio):
    return [segment[:2] for segment in segments([audio])]


def near(*expected):
    return [pytest.approx(span, abs=0.07) for span in expected]


def test_events_are_found_at_their_times_with_their_labels(model_file):
    events = list(earmark.detect(model_file, SCENE))
    assert [event.label for event in events] == ["whistle", "hum"]
    assert [(event.onset, event.offset) for event in events] == near((3, 3.8), (9.5, 10.2))
    assert [event.label for event in earmark.detect(model_file, SCENE, background=["hum"])] == [
        "whistle"
    ]


@settings(max_examples=10)
@given(st.lists(st.integers(0, len(SCENE)), max_size=40))
def test_segments_do_not_depend_on_block_size(cuts):
    stereo = np.outer(SCENE, [1, -0.8]).astype(np.float32)

    def found(blocks):
        heard = segments(mono_blocks(Recording(22_050, 2, iter(blocks))))
        return [(onset, offset, signal.tobytes()) for onset, offset, signal, _ in heard]

    whole = found([stereo])
    assert len(whole) == 2
    assert found(np.split(stereo, sorted(cuts))) == whole


def test_events_at_the_very_start_and_end_are_found():
    assert spans(made.scene(12, [(0, WHISTLE), (11.2, WHISTLE)])) == near((0, 0.8), (11.2, 12))


def test_fragments_merge_and_distant_sounds_do_not():
    assert spans(made.scene(12, [(3, WHISTLE), (4, WHISTLE), (6, WHISTLE)])) == near(
        (3, 4.8), (6, 6.8)
    )


@pytest.mark.parametrize("seconds", [5, 7.9, 8.2, 20])
def test_a_long_steady_sound_is_one_event(seconds):
    assert spans(made.scene(70, [(35, made.noise(seconds, 0.1, 1))])) == near((35, 35 + seconds))


@pytest.mark.parametrize("gain", [1, 0.01])
def test_events_are_found_in_digital_silence_and_at_any_gain(gain):
    assert spans(gain * made.scene(9, [(4, WHISTLE)], level=0)) == near((4, 4.8))
    assert spans(gain * SCENE + np.float32(0.1)) == near((3, 3.8), (9.5, 10.2))


@pytest.mark.parametrize(
    "audio",
    [
        np.zeros(30 * made.RATE, np.float32),
        made.noise(120, 0.1),
        np.cumsum(made.noise(60)),
        made.noise(60) + np.sin(np.arange(60 * made.RATE, dtype=float) / 50).astype(np.float32) / 9,
        made.noise(100) * np.geomspace(1, 100, 100 * made.RATE, dtype=np.float32),
        np.r_[made.noise(40), made.noise(60, 0.1), made.noise(40)],
        np.r_[np.zeros(3 * made.RATE, np.float32), made.noise(50)],
    ],
    ids=["silence", "white", "brown", "hum", "ramp", "up and down", "late start"],
)
def test_steady_and_changing_backgrounds_give_no_event(audio):
    assert spans(audio) == []


def test_an_event_is_found_after_the_floor_has_risen():
    audio = np.r_[made.noise(20), made.scene(60, [(15, WHISTLE)], level=0.03)]
    assert spans(audio) == near((35, 35.8))


def test_each_event_is_out_within_a_second_of_its_end():
    delivered = 0

    def blocks():
        nonlocal delivered
        for block in np.split(SCENE[:, None], 1400):
            delivered += len(block)
            yield block

    lags = [
        delivered / 11_025 - one.offset
        for one in segments(mono_blocks(Recording(11_025, 1, blocks())))
    ]
    assert len(lags) == 2
    assert max(lags) < 1


def test_a_false_alarm_budget_is_kept(model_file):
    audio = made.scene(
        72, [(3 + 3 * n, made.sound("whistle", n) * 0.02 * (1 + n)) for n in range(20)]
    )
    assert len(list(earmark.detect(model_file, audio))) > 10
    for per_hour, allowed in ((0, 0), (260, 5)):
        assert (
            len(
                list(earmark.detect(earmark.threshold(model_file, audio, per_hour=per_hour), audio))
            )
            == allowed
        )


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16"])
def test_flicker_of_one_quantisation_step_is_no_event(model_file, tmp_path, subtype):
    step = 2.0 ** (-7 if subtype == "PCM_U8" else -15)
    audio = np.round(made.scene(60, [(30, WHISTLE)], level=0.14 * step) / step) * step
    events = earmark.detect(
        model_file, made.write(tmp_path / "a.wav", audio, subtype=subtype), threshold=0
    )
    assert [(event.onset, event.offset) for event in events] == near((30, 30.8))


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.int64])
def test_integer_arrays_of_any_width_agree(model_file, dtype):
    assert len(list(earmark.detect(model_file, (SCENE * 32767).astype(dtype), rate=16e3))) == 2


def test_compressed_audio_on_a_pipe_is_not_taken_for_pcm(model_file, tmp_path):
    for name in ("a.flac", "a.ogg", "a.mp3"):
        with (
            made.write(tmp_path / name, SCENE).open("rb") as stream,
            pytest.raises(earmark.EarmarkError, match="WAV or raw"),
        ):
            list(earmark.detect(model_file, stream))


def test_a_long_tone_is_reported_though_its_onset_click_came_first():
    audio = made.noise(1)
    segments_of = [Segment(30, 30.05, audio[:800]), Segment(30, 50, audio[:8000])]
    scores = iter([0.99, 0.9])
    classifier = SimpleNamespace(
        classes=["tone"],
        background=[],
        features=len,
        probabilities=lambda _: np.array([[next(scores)]]),
    )
    with mock.patch("earmark.detection.energy._segments_and_watermarks", return_value=segments_of):
        assert [event.offset for event in Energy().search(classifier, [audio])] == [30.05, 50]
