from dataclasses import replace

import made
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.features.envelope import is_cut_from_longer, sounding_spans
from earmark.features.focus import without_hum, without_waits
from earmark.scenes.distractors import distractors, surroundings
from earmark.scenes.mixing import Mixer

TONE = np.sin(2 * np.pi * 3000 * np.arange(8000) / made.RATE).astype(np.float32)


def mixer(clip):
    low = made.sound("hum")
    return Mixer({"tone": [clip]}, [low], [], [low], [np.tile(low, 4)], 0.05)


def share_of_tone(signal):
    powers = np.abs(np.fft.rfft(signal * np.hanning(len(signal)), made.RATE)) ** 2
    return powers[2700:3300].sum() / powers[400:].sum()


@pytest.mark.parametrize("seconds", [1, 60])
def test_a_scene_holds_its_events_where_it_says(seconds):
    inside, outside = [], []
    for seed in range(25):
        scene = mixer(made.scene(seconds, [(0.25, TONE)])).scene(np.random.default_rng(seed))
        for onset, offset, _ in scene.events:
            first, last = round(onset * made.RATE), round(offset * made.RATE)
            inside.append(share_of_tone(scene.signal[first:last]))
            if first > 1600:
                outside.append(share_of_tone(scene.signal[first - 1600 : first - 300]))
    assert np.quantile(inside, 0.1) > 0.3 > 0.1 > np.median(outside)


def test_hard_negatives_are_often_heard_at_their_own_pitch_among_any_number_of_other_clips():
    plain = replace(mixer(TONE), clips={}, others=[made.sound("hum")] * 1000)

    def share_with_tone(one):
        scenes = [one.scene(np.random.default_rng(seed)) for seed in range(12)]
        sounds = (
            scene.signal[round(onset * made.RATE) : round(offset * made.RATE)]
            for scene in scenes
            for onset, offset, _ in scene.others
            if offset - onset > 0.1
        )
        return np.mean([share_of_tone(sound) > 0.3 for sound in sounds])

    assert (
        share_with_tone(plain)
        < 0.05
        < 0.2
        < share_with_tone(replace(plain, hard_negatives=[TONE] * 30))
    )


@settings(max_examples=10)
@given(st.sampled_from([1, 2, 100, 5000, 400_000]), st.integers(0, 999))
def test_any_clip_gives_a_finite_scene_whose_events_lie_inside_it(length, seed):
    scene = mixer(made.noise(25, 0.1)[:length]).scene(np.random.default_rng(seed))
    assert np.isfinite(scene.signal).all()
    assert all(0 <= onset < offset <= scene.seconds for onset, offset, _ in scene.annotations)


def test_generated_sounds_are_finite_and_audible():
    for sound in (*distractors(1200), *surroundings(120)):
        assert 0 < sound.astype(np.float32).std() < 1


def test_a_clip_is_divided_at_its_pauses_and_a_faint_part_is_no_event():
    clip = made.scene(3, [(0.25, TONE), (0.85, TONE), (1.75, TONE[:3200] / 6)], 0.001)
    found = [
        (start / made.RATE, end / made.RATE, loud) for start, end, loud in sounding_spans(clip)
    ]
    assert found == [pytest.approx(one, abs=0.02) for one in [(0.25, 1.35, 1), (1.75, 1.95, 0)]]
    assert [is_cut_from_longer(one) for one in (clip, TONE)] == [False, True]


def test_hum_is_turned_down_and_a_clip_without_any_is_left_alone():
    clip = made.take("whistle", 0)
    hum = 30 * clip.std() * np.sin(np.arange(len(clip), dtype=np.float32) / 51 + 1)
    assert without_hum(clip) is clip
    assert (without_hum(clip + hum) - clip).std() < 1.2 * clip.std()


def test_long_waits_are_dropped_and_a_steady_sound_is_kept_whole():
    focused = without_waits(made.scene(60, [(40, TONE)]))
    assert len(focused) == pytest.approx(len(TONE) + made.RATE, rel=0.1)
    assert focused @ focused > 0.99 * (TONE @ TONE)
    assert len(without_waits(made.noise(60))) == 60 * made.RATE
