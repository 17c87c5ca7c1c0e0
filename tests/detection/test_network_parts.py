import librosa
import made
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.corpus.folds import held_out_groups
from earmark.detection.network import proposals
from earmark.detection.network.architecture import DELAY, StreamingNetwork, forward, initial_weights
from earmark.detection.network.peaks import PeakPicker
from earmark.detection.network.proposals import FrameNetwork, Proposer
from earmark.detection.network.timing import Timing, core_of
from earmark.features.bands import BANDS, LEVELS, STEP, BandMeter, levels, network_bank
from earmark.parallel import ONE_CORE, all_cores

TIMING = Timing(256, 0.0, [1, 5], [0.5, 1.0], 1.5, 3.0, 0.1)
AUDIO = made.scene(9, [(2, made.sound("whistle")), (5, made.sound("knock"))], 0.02)


def random_weights(outputs=4):
    weights = initial_weights(LEVELS, outputs, np.random.default_rng(0))
    weights[-2] *= 10
    return weights


def test_band_powers_match_librosa():
    powers = BandMeter(network_bank(), 256).measure(AUDIO[: 20 * STEP])[0].reshape(-1, BANDS)
    bank = {"n_mels": BANDS, "fmin": 50, "fmax": 7800, "htk": True, "norm": 1}
    expected = librosa.feature.melspectrogram(
        y=AUDIO[: 20 * STEP], sr=made.RATE, n_fft=512, hop_length=256, pad_mode="reflect", **bank
    )
    np.testing.assert_allclose(powers, expected.T[:-1], rtol=2e-3)


def test_levels_do_not_depend_on_gain():
    loud, quiet = (
        levels(*BandMeter(network_bank(), 128).measure(gain * AUDIO[: 40 * STEP]))
        for gain in (1, 0.2)
    )
    np.testing.assert_allclose(loud, quiet, atol=0.01)


def test_detection_runs_the_network_that_training_differentiates():
    from earmark.detection.network import fitting

    heard = np.random.default_rng(1).standard_normal((12, 8, BANDS, LEVELS), np.float32)
    network = StreamingNetwork(random_weights())
    found = np.concatenate([network(steps) for steps in np.split(heard, [1, 7])])
    expected = forward(
        random_weights(),
        heard.reshape(1, -1, BANDS, LEVELS),
        fitting.convolve,
        lambda x: np.maximum(x, 0),
    )
    np.testing.assert_allclose(found.reshape(-1, 4), expected[0], atol=1e-4)


def test_an_output_hears_the_frame_that_it_describes_and_none_that_is_still_to_come():
    heard = np.zeros((12, 8, BANDS, LEVELS), np.float32)
    before = StreamingNetwork(random_weights())(heard).reshape(-1, 4)
    heard[3, 0] = 1
    changed = (StreamingNetwork(random_weights())(heard).reshape(-1, 4) != before).any(axis=1)
    assert not changed[:12].any()
    assert changed[12 + DELAY]


@settings(max_examples=8)
@given(st.lists(st.integers(0, len(AUDIO)), max_size=60))
def test_proposals_do_not_depend_on_how_the_audio_is_cut(cuts):
    def found(blocks):
        heard = Proposer(FrameNetwork(network_bank(), random_weights(), TIMING)).search(blocks)
        heard = [one for one in heard if isinstance(one, tuple)]
        return [(*one[:3], one.activities.tobytes(), one.signal.tobytes()) for one in heard]

    assert len(found([AUDIO])) > 1
    assert found(np.split(AUDIO, sorted(cuts))) == found([AUDIO])


def test_glimpses_follow_a_long_sound_and_change_no_proposal():
    weights = random_weights(2)
    weights[-1] += 30
    timing = TIMING._replace(smoothing=[1], usual=[1.0], longest=4, whole=600)
    network = FrameNetwork(network_bank(), weights, timing)
    found = list(Proposer(network, glimpses=True).search(np.split(AUDIO, 90)))
    assert max(one for one in found if isinstance(one, float)) > 6  # so other bouts can end
    heard = [one for one in found if isinstance(one, tuple)]
    whole = [one[:3] for one in heard if not one.is_glimpse]
    assert whole == [one[:3] for one in network.propose(AUDIO)]
    ends = [one.offset for one in heard if one.is_glimpse]
    assert ends[0] < 1
    assert np.diff([*ends, 9]).max() < 1.2


@pytest.mark.parametrize("hop", [128, 256])
def test_excerpts_on_several_cores_give_the_logits_of_one_stream(hop, monkeypatch, batches_sent):
    monkeypatch.setattr(proposals, "_EXCERPT", 70 * STEP)
    # Rising, so that each floor is the oldest step in memory.
    audio = made.noise(30)[: 200 * STEP] * np.geomspace(1, 1e8, 200 * STEP, dtype=np.float32)
    runs = list(enumerate(np.split(audio, STEP * np.array([1, 30, 70, 75, 139, 141, 142]))))
    network = proposals.Logits(network_bank(), random_weights(), hop)
    with all_cores() as cores:
        found = [(tag, one.tobytes()) for tag, one in network.of(runs, cores)]
        # In here, since the block also keeps BLAS to one thread, as the commands do.
        assert found == [(tag, one.tobytes()) for tag, one in network.of(runs, ONE_CORE)]
    assert batches_sent


@pytest.mark.parametrize("length", [1, 2, 300, STEP, 5000])
def test_proposals_lie_within_a_stream_of_any_length(length):
    weights = random_weights()
    weights[-1] += 30
    found = FrameNetwork(network_bank(), weights, TIMING).propose(AUDIO[:length])
    assert [one[:2] for one in found] == [pytest.approx((0, length / made.RATE), abs=1e-4)] * 2


def test_pieces_of_a_sound_are_joined_up_to_a_limit_and_watermarks_wait_for_them():
    weights = random_weights(2)
    weights[-1] += 30
    timing = TIMING._replace(smoothing=[1], usual=[1.0])
    heard = Proposer(FrameNetwork(network_bank(), weights, timing)).search(np.split(AUDIO, 90))
    watermark, spans = 0, []
    for one in heard:
        if isinstance(one, tuple):
            assert one.onset >= watermark - 1e-4
            spans.append(one[:2])
        else:
            watermark = one
    assert spans == [pytest.approx(span, abs=0.05) for span in ((0, 3), (3, 6), (6, 9))]


@pytest.mark.parametrize(("before", "dip", "cores"), [(100, 5, 1), (100, 6, 2), (20, 3, 2)])
def test_only_a_dip_that_is_brief_beside_its_peak_is_bridged(before, dip, cores):
    activity = np.repeat([1.0, 0, 1, 0], [before, dip, 30, 9]).reshape(-1, 1)
    found = list(PeakPicker(longest=312, dip=5).advance(activity))
    assert (len(found), found[0].start, found[-1].end) == (cores, 0, before + dip + 30)


@given(st.lists(st.sampled_from([0, 0.03, 0.1, 0.3, 0.6, 1]), max_size=60), st.integers(0, 60))
def test_peaks_cover_all_sure_frames_once_and_never_begin_before_earliest(activity, cut):
    picker, cores, activity = PeakPicker(longest=7), [], np.array(activity, float).reshape(-1, 1)
    for part in np.split(activity, [cut]):
        promised = picker.earliest
        cores += (new := list(picker.advance(part)))
        assert all(core.start >= promised for core in new)
    frames = [at for core in [*cores, *picker.finish()] for at in range(core.start, core.end)]
    assert frames == sorted(set(frames))
    assert set(np.flatnonzero(activity == 1)) <= set(frames) <= set(np.flatnonzero(activity > 0.05))


def test_a_long_faint_lead_in_does_not_dilute_an_event():
    activity = np.r_[np.full(500, 0.13), np.full(15, 0.95), 0].reshape(-1, 1)
    *_, core = PeakPicker(longest=312).advance(activity)
    assert (core.start, core.end, core.continues) == (500, 515, False)


@given(st.floats(0, 100), st.floats(0.02, 30))
def test_a_core_gives_back_its_event(onset, seconds):
    event = onset, onset + seconds
    assert TIMING.event_around(*core_of(*event)) == pytest.approx(event)


@given(st.integers(0, 99), st.integers(1, 30))
def test_held_out_groups_leave_some_of_each_class(seed, count):
    rng = np.random.default_rng(seed)
    labels, groups = rng.integers(3, size=90), rng.integers(count, size=90).astype(str)
    held = np.isin(groups, held_out_groups(labels, groups, 5, rng))
    shares = [held[labels == label].mean() for label in range(3)]
    assert max(shares) <= (0.5 if count > 3 else 0.8)
    assert count < 2 or min(shares) > 0
