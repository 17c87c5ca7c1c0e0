"""A recording is heard to its end, at true times, and what was not heard is named."""

import errno
import io
import os
from itertools import chain, repeat

import av
import made
import numpy as np
import pytest
import soundfile
from audio.made_files import chunk, claiming, encode, overwritten, saved
from hypothesis import given
from hypothesis import strategies as st

from earmark.audio import wav
from earmark.audio.byte_streams import Lookahead
from earmark.audio.clips import read_spans
from earmark.audio.containers import Stamped, with_gaps
from earmark.audio.discovery import audio_and_other_files
from earmark.audio.recording import Gap
from earmark.audio.sources import sources_in
from earmark.errors import EarmarkError, reporting

SECONDS, ONSETS = 12, [1, 10]
SCENE = made.scene(SECONDS, [(onset, made.sound("whistle")) for onset in ONSETS], level=0.01)
WAV = saved(SCENE)
GUANO = chunk(b"guan", b"GUANO|Version: 1.0\nNote: " + b"bat " * 400)
CODECS = {
    "m4a": ("ipod", "aac"),
    "mov": ("mov", "aac"),
    "mkv": ("matroska", "aac"),
    "webm": ("webm", "libopus"),
    "opus": ("ogg", "libopus"),
    "oga": ("ogg", "flac"),
    "ts": ("mpegts", "aac"),
    "avi": ("avi", "mp3"),
    "aac": ("adts", "aac"),
    "g722": ("wav", "g722"),
}


def read(audio, on_error=None, **options):
    (source,) = sources_in(audio, made.RATE)
    return reporting(source.read(**options), on_error)


class Heard:
    def __init__(self, source, **options):
        self.errors = []
        for recording in read(source, self.errors.append, **options):
            self.recording, self.signal = recording, np.concatenate(list(recording))
        self.dropouts = self.recording.dropouts
        self.seconds = len(self.signal) / made.RATE

    @property
    def onsets(self):
        loud = np.flatnonzero(np.abs(self.signal) > 0.2) / made.RATE
        return list(loud[np.diff(loud, prepend=-9) > 0.5])


@pytest.fixture
def content(tmp_path):
    def of(kind, **options):
        if kind not in CODECS:
            return saved(SCENE, kind.upper())
        rate = 16_000 if kind in ("g722", "oga") else 48_000
        return encode(tmp_path / "made", *CODECS[kind], SCENE, rate=rate, **options).read_bytes()

    return of


@pytest.fixture
def hear(tmp_path):
    def of(content, **options):
        (tmp_path / "take").write_bytes(content)
        return Heard(tmp_path / "take", **options)

    return of


def assert_whole(heard, parts=1):
    assert heard.errors == heard.dropouts == []
    assert heard.seconds == pytest.approx(parts * SECONDS, abs=0.15 * parts)
    expected = [part * SECONDS + onset for part in range(parts) for onset in ONSETS]
    assert heard.onsets == pytest.approx(expected, abs=0.1 * parts)


@pytest.mark.parametrize("kind", ["wav", "flac", "ogg", "mp3", "aiff", *CODECS])
def test_ordinary_files_are_found_in_a_folder_and_heard_whole(content, hear, tmp_path, kind):
    assert_whole(hear(content(kind)))
    (tmp_path / "code.ts").write_text("Generic code.\n" * 99)
    audio, others = audio_and_other_files(tmp_path)
    assert tmp_path / "take" in audio
    assert others == [tmp_path / "code.ts"]
    assert not isinstance(read_spans(tmp_path / "take", [(None, None)])[0], str)


@pytest.mark.parametrize("kind", ["wav", "flac", "ogg", "mp3", "aac"])
@pytest.mark.parametrize(
    "tail",
    [bytes(200_000), b"TAG" + bytes(125), b"LYRICSBEGIN" + b"la " * 2000 + b"006011LYRICS200"],
    ids=["zeros", "id3v1", "lyrics3"],
)
def test_tags_and_padding_are_neither_sound_nor_damage(content, hear, kind, tail):
    assert_whole(hear(content(kind) + tail))


def test_a_flac_that_states_no_length_gives_the_same_samples(content, hear):
    whole = bytearray(content("flac"))
    expected = hear(whole).signal
    whole[22:26] = bytes(4)
    assert_whole(heard := hear(whole))
    np.testing.assert_array_equal(heard.signal, expected)


@pytest.mark.parametrize("kind", ["wav", "flac", "ogg", "opus", "mp3", "ts", "webm", "aac"])
def test_joined_files_are_heard_one_after_the_other(content, hear, kind):
    tag = b"ID3\3\0\0\0\0\x40\0" + bytes(8192) if kind in ("mp3", "aac") else b""
    assert_whole(hear((tag + content(kind)) * 2), parts=2)


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "OGG"])
def test_joined_parts_may_differ_in_rate_and_channels(hear, kind):
    other = saved(np.outer(SCENE.repeat(2), [1, 1]), kind, 32_000)
    assert_whole(hear(saved(SCENE, kind) + other), parts=2)


class Trickle(io.BytesIO):
    def __init__(self, content, step):
        super().__init__(content)
        self.step = step

    def read1(self, size):
        return super().read1(min(size, self.step))


@given(
    st.lists(
        st.sampled_from([0, 2, 1001, 4000, 6000, 2**31 - 1, 2**32 - 1]), min_size=1, max_size=3
    ),
    st.sampled_from([b"", GUANO, chunk(b"LIST", b"INFOx") + GUANO]),
    st.sampled_from(["PCM_16", "PCM_24", "FLOAT"]),
    st.integers(20, 9000),
)
def test_piped_wavs_give_their_samples_whatever_their_lengths_say(claims, tail, subtype, step):
    one = saved(SCENE[:4000], subtype=subtype)
    heard = Heard(Trickle(b"".join(claiming(one, claim) + tail for claim in claims), step))
    assert heard.errors == []
    expected = soundfile.read(io.BytesIO(one), dtype="float32")[0]
    np.testing.assert_array_equal(heard.signal, np.tile(expected, len(claims)))


def test_a_wav_past_4_gib_ends_at_its_wrapped_length(monkeypatch):
    """Searching and converting so many bytes would be slow, so they are only counted."""
    reads = chain(repeat(bytes(2**20), 2**12 + 1), [chunk(b"odd ", bytes(4000)), b""])
    layout = wav.WavLayout(16_000, 1, data_bytes=2**20)
    monkeypatch.setattr(wav, "_first_metadata", lambda *_: None)
    taken = []
    monkeypatch.setattr(wav, "_samples", lambda data, _: taken.append(len(data)) or np.ones((1, 1)))
    list(wav.decode(Lookahead(lambda _: next(reads)), layout))
    assert sum(taken) == 2**32 + 2**20


def test_stale_lengths_lose_nothing_in_compressed_wav_or_aiff(content, hear):
    assert_whole(hear(claiming(content("g722"), 8000)))
    aiff = bytearray(content("aiff"))
    field = aiff.index(b"SSND") + 4
    aiff[field : field + 4] = (32_008).to_bytes(4, "big")
    assert_whole(hear(aiff))


@pytest.mark.parametrize("kind", ["wav", "flac", "ogg", "opus", "mp3", "webm", "aiff", "g722"])
def test_a_cut_file_is_heard_up_to_the_cut(content, hear, kind):
    whole = content(kind)
    heard = hear(whole[: len(whole) * 2 // 3])
    assert heard.onsets == pytest.approx(ONSETS[:1], abs=0.1)
    assert 6 < heard.seconds < 9
    assert heard.dropouts[-1].start == pytest.approx(heard.seconds, abs=0.01)
    assert "truncated" in str(heard.errors[0])


@pytest.mark.parametrize("kind", ["flac", "ogg", "opus", "mp3", "aac", "m4a", "ts", "avi"])
def test_a_bad_sector_costs_only_its_own_stretch(content, hear, tmp_path, kind):
    heard = hear(overwritten(content(kind), 4096))
    assert heard.onsets == pytest.approx(ONSETS, abs=0.15)
    assert {stretch.kind for stretch in heard.dropouts} == {"damaged"}
    assert 3 < heard.dropouts[0].start < heard.dropouts[-1].end < 8
    assert len(heard.errors) == 1
    with pytest.raises(EarmarkError, match="not whole"):
        read_spans(tmp_path / "take", [(None, None)])


@pytest.mark.parametrize("kind", ["flac", "ogg", "mp3", "webm", "ts"])
def test_what_follows_a_long_run_of_damage_is_heard(content, hear, kind):
    whole = content(kind)
    heard = hear(whole[: len(whole) // 4] + bytes(300_000) + whole[len(whole) // 4 + 500 :])
    assert len(heard.onsets) == 2
    assert len(heard.errors) == 1


def test_a_sector_that_the_disk_cannot_read_is_named_and_passed(hear, monkeypatch):
    def pread(descriptor, count, offset, real=os.pread):
        if offset < 41 * 4096 and offset + count > 40 * 4096:
            raise OSError(errno.EIO, "Input/output error")
        return real(descriptor, count, offset)

    monkeypatch.setattr(os, "pread", pread)
    heard = hear(WAV)
    assert heard.onsets == pytest.approx(ONSETS, abs=0.02)
    assert [stretch.start for stretch in heard.dropouts] == [pytest.approx(5.12, abs=0.01)]


@pytest.mark.parametrize("kind", ["mkv", "webm", "opus", "ts"])
def test_times_stay_true_after_a_dropout(content, hear, tmp_path, kind):
    heard = hear(content(kind, retime=lambda second: None if 4 <= second < 7 else second))
    assert heard.onsets == pytest.approx(ONSETS, abs=0.1)
    (stretch,) = heard.dropouts
    assert stretch.end - stretch.start == pytest.approx(3, abs=0.1)
    assert heard.recording.usable_seconds == pytest.approx(9, abs=0.15)
    with pytest.raises(EarmarkError, match="a dropout"):
        read_spans(tmp_path / "take", [(None, None)])


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_a_whole_ogg_gives_libsndfiles_samples_and_a_gap_between_pages_shows(
    hear, tmp_path, subtype
):
    whole = saved(SCENE, "OGG", subtype=subtype)
    expected = soundfile.read(io.BytesIO(whole), dtype="float32")[0]
    np.testing.assert_array_equal(hear(whole).signal, expected)
    with av.open(io.BytesIO(whole)) as source, av.open(tmp_path / "gap.ogg", "w") as copy:
        stream = copy.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux():
            if packet.size and not 4 <= packet.pts * packet.time_base < 4.5:
                packet.stream = stream
                copy.mux(packet)
    heard = Heard(tmp_path / "gap.ogg")
    assert heard.onsets == pytest.approx(ONSETS, abs=0.1)
    assert [stretch.cause for stretch in heard.dropouts] == ["a dropout"]


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e38])
def test_an_invalid_sample_costs_only_itself(value):
    samples = SCENE.copy()
    samples[5 * made.RATE] = value
    heard = Heard(samples)
    samples[5 * made.RATE] = 0
    np.testing.assert_array_equal(heard.signal, samples)
    assert "NaN or infinite samples at 5.00 s" in str(heard.errors[0])


def gaps(starts):
    frames = (Stamped("frame", start, 0.02) for start in starts)
    return [item for item in with_gaps(frames, 0.0) if isinstance(item, Gap)]


@given(st.integers(1, 900), st.integers(1, 90), st.floats(-1e9, 1e9))
def test_corrupt_timestamps_move_nothing(first, count, error):
    starts = 0.02 * np.arange(1000)
    starts[first : first + count] += error
    assert gaps(starts) == []


def test_a_drifting_clock_is_followed_and_is_not_damage():
    found = gaps(0.02002 * np.arange(50_000))
    assert sum(gap.seconds for gap in found) == pytest.approx(1, abs=0.11)
    assert not any(gap.damage for gap in found)


def test_the_silence_that_timestamps_can_ask_for_is_bounded():
    found = gaps(0.02 * np.arange(1000) + 3600 * (np.arange(1000) // 10))
    assert sum(gap.seconds for gap in found) == pytest.approx(12 * 3600)
    assert len(found) == 99
    assert all(gap.damage for gap in found)


def flat(seconds, level=0.0):
    return np.full(seconds * made.RATE, level, np.float32)


def flicker(seconds):
    return np.random.default_rng(0).integers(-1, 2, seconds * made.RATE).astype("f4") / 2**15


@pytest.mark.parametrize(
    ("parts", "dead"),
    [
        (lambda: [flat(3)], (0, 3)),
        (lambda: [flicker(3)], (0, 3)),
        (lambda: [flat(1), SCENE, flat(130)], (13, 143)),
        (lambda: [SCENE, flicker(130), SCENE], (12, 142)),
        (lambda: [SCENE, flat(15, -1.0), SCENE], (12, 27)),
    ],
    ids=["silent", "unplugged", "died", "came back", "stuck"],
)
def test_a_dead_microphone_is_named_and_not_counted_as_heard(parts, dead):
    heard = Heard(np.concatenate(parts()))
    assert [stretch[:3] for stretch in heard.dropouts] == [(*dead, "dead")]
    assert heard.recording.usable_seconds == heard.seconds - (dead[1] - dead[0])
    assert "microphone" in str(heard.errors[0])


@pytest.mark.parametrize(
    "samples",
    [
        lambda: np.r_[flat(20), made.noise(40), flat(100)],
        lambda: np.r_[flat(130), made.sound("hum"), flat(130)],
        lambda: (np.r_[made.noise(40, 0.1), flat(130)] * 127).astype(np.int8),
        lambda: made.noise(130, 1e-6),
        lambda: np.outer(made.noise(130), [0, 1]),
    ],
    ids=["padded", "gated", "eight bits", "faint", "one unused channel"],
)
def test_ordinary_silence_is_no_fault(samples):
    heard = Heard(samples())
    assert heard.errors == []
    assert heard.recording.usable_seconds == pytest.approx(heard.seconds)


def test_a_live_stream_says_that_it_is_dead_before_it_ends(capsys):
    pcm = (np.r_[SCENE, flat(60)] * 32767).astype("<i2").tobytes()
    recording = next(recordings := read(Trickle(pcm, 4000)))
    while recording.seconds < 25:
        next(iter(recording))
    recordings.close()
    notices = capsys.readouterr().err
    assert "16-bit little-endian PCM, 16000 Hz, 1 channel" in notices
    assert "no signal since 12 s" in notices


@pytest.mark.parametrize("kind", ["flac", "ogg", "mp3", "aiff", "au", "aac", "ts", "avi", "mov"])
def test_a_container_on_a_pipe_is_not_taken_for_raw_samples(content, kind):
    with pytest.raises(EarmarkError, match="must be WAV or raw PCM"):
        next(read(io.BytesIO(content(kind).replace(b"Xing", bytes(4)))))


def test_raw_samples_that_start_like_an_mp3_are_still_raw():
    assert_whole(Heard(io.BytesIO(b"\xff\xfb" + WAV[46:])))


def test_a_channel_can_be_heard_alone():
    stereo = np.c_[made.noise(SECONDS, 0.3), SCENE]
    np.testing.assert_array_equal(Heard(stereo, channel=2).signal, SCENE)
    with pytest.raises(EarmarkError, match="no channel 3"):
        next(read(stereo, channel=3))
