import struct
import tracemalloc

import made
import numpy as np
import pytest
from audio.made_files import encode

from earmark.audio import clips
from earmark.audio.clips import read_spans, whole_clip
from earmark.audio.decode import open_recording
from earmark.audio.stream import read_whole
from earmark.errors import EarmarkError
from earmark.features.front_end import KINDS, FrontEnd

SIGNAL = made.sound("whistle", seconds=2)


def read_clip(path):
    with open_recording(path) as recording:
        return whole_clip(recording)


@pytest.fixture
def clean(tmp_path):
    return read_clip(made.write(tmp_path / "clean.wav", SIGNAL, subtype="FLOAT"))


def likeness(one, other):
    """The peak of the normalised cross-correlation, since codecs add delay."""
    size = len(one) + len(other)
    products = np.fft.irfft(np.fft.rfft(one, size) * np.fft.rfft(other, size).conj(), size)
    return products.max() / np.linalg.norm(one) / np.linalg.norm(other)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", depth) for depth in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "DOUBLE", "ULAW")),
        *(("WAVEX", "PCM_24"), ("RF64", "PCM_16"), ("FLAC", "PCM_16"), ("AIFF", "PCM_16")),
        *(("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III")),
    ],
)
def test_formats_agree_whatever_the_extension(tmp_path, clean, container, subtype):
    path = made.write(tmp_path / "звук 1.M4A", SIGNAL, format=container, subtype=subtype)
    assert likeness(read_clip(path), clean) > 0.99


@pytest.mark.parametrize(
    ("container", "codec"), [("ipod", "aac"), ("webm", "libopus"), ("adts", "aac")]
)
def test_phone_and_browser_recordings_agree(tmp_path, clean, container, codec):
    assert (
        likeness(read_clip(encode(tmp_path / "named.wav", container, codec, SIGNAL)), clean) > 0.98
    )


@pytest.mark.parametrize("rate", [8_000, 22_050, 44_100, 192_000])
def test_rates_agree(tmp_path, clean, rate):
    path = made.write(tmp_path / "a.wav", made.sound("whistle", seconds=2, rate=rate), rate)
    assert likeness(read_clip(path), clean) > 0.98


@pytest.mark.parametrize(
    "variant",
    [
        np.outer(SIGNAL, [1, -1]),
        np.outer(SIGNAL, [0, 0, 1, 0]) + np.outer(made.noise(2, 1e-4), [1, 1, 0, 1]),
        np.outer(SIGNAL, np.ones(8)),
        SIGNAL * 1e-6,
        SIGNAL + 0.3,
        np.pad(SIGNAL, (5_000, 20_000)),
        np.pad(SIGNAL, 9_000) + 0.3,
    ],
    ids=["opposite phase", "one live channel", "eight", "quiet", "dc", "padded", "padded with dc"],
)
def test_channels_level_offset_and_padding_change_nothing(tmp_path, clean, variant):
    found = read_clip(made.write(tmp_path / "a.wav", variant, subtype="FLOAT"))
    np.testing.assert_allclose(found, clean, atol=1e-5)


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_an_unfilled_length_field_loses_nothing(tmp_path, length):
    path = made.write(tmp_path / "a.wav", SIGNAL)
    whole, content = read_clip(path), bytearray(path.read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", length)
    path.write_bytes(content)
    np.testing.assert_array_equal(read_clip(path), whole)


@pytest.mark.parametrize("order", [1, -1])
def test_an_mp3_whose_length_is_misjudged_is_read_whole(tmp_path, order):
    halves = [made.noise(1, 0.2), made.sound("hum", seconds=1) * 0.1][::order]
    path = made.write(tmp_path / "a.mp3", np.concatenate(halves), bitrate_mode="VARIABLE")
    path.write_bytes(path.read_bytes().replace(b"Xing", b"\0\0\0\0"))
    assert len(read_clip(path)) == pytest.approx(2 * made.RATE, rel=0.1)


@pytest.mark.parametrize("container", ["WAV", "RF64", "FLAC", "OGG", "MP3", "ipod", "webm"])
def test_truncated_files_are_refused(tmp_path, container):
    path, signal = tmp_path / "cut.wav", made.noise(4, 0.1)
    if container.isupper():
        made.write(path, signal, format=container)
    else:
        encode(path, container, "aac" if container == "ipod" else "libopus", signal)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(EarmarkError, match=r"cut\.wav: .*truncated.*again"):
        read_clip(path)


@pytest.mark.parametrize("read", [read_clip, read_whole])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"RIFF\0\0\0\0WAVEfm", "header"),
        (b"some notes", "not audio"),
        (np.zeros(0), "no audio"),
        (np.zeros(900), "silent"),
        (np.full(900, 0.2), "silent"),
        (np.r_[SIGNAL, np.nan], "NaN"),
        (np.ones((900, 65)), "limit is 64"),
        (None, "no such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named_with_their_cause(tmp_path, read, content, cause):
    path = tmp_path / "bad.wav"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content is not None:
        made.write(path, content, subtype="FLOAT")
    with pytest.raises(EarmarkError, match=rf"bad\.wav: .*{cause}"):
        read(path)


def test_spans_equal_files_cut_beforehand(tmp_path):
    audio = made.noise(50, 0.1)
    spans = [(40.0, None), (None, 1.5), (1.0, 35.0)]
    found = read_spans(made.write(tmp_path / "long.wav", audio), spans)
    for (start, end), clip in zip(spans, found, strict=True):
        piece = audio[round((start or 0) * made.RATE) : end and round(end * made.RATE)]
        np.testing.assert_array_equal(
            clip.signal, read_clip(made.write(tmp_path / "cut.wav", piece))
        )


def test_every_span_outside_the_file_is_refused(tmp_path):
    late, fine, later = read_spans(
        made.write(tmp_path / "a.wav", SIGNAL), [(1, 3), (0, 1), (2.5, None)]
    )
    assert "outside the file, which lasts 2.00 s" in late
    assert "outside the file" in later
    assert len(fine.signal) == made.RATE


def test_a_clip_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "MAX_CLIP_SECONDS", 1)
    with pytest.raises(EarmarkError, match="limit"):
        read_clip(made.write(tmp_path / "a.wav", SIGNAL))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("length", [3, 200, 1900])
def test_clips_shorter_than_a_frame_or_the_delta_window_have_features(tmp_path, kind, length):
    signal = read_clip(made.write(tmp_path / "a.wav", made.noise(1, 0.1)[:length], 44_100))
    features = FrontEnd().extract(kind, signal)
    assert len(features) >= 1
    assert np.isfinite(features).all()


def test_a_clip_needs_less_than_twice_the_memory_of_its_samples(tmp_path):
    samples = np.outer(made.noise(360, 0.1), [1, 0.5]).astype(np.float32)
    path = made.write(tmp_path / "a.wav", samples, 96_000)
    tracemalloc.start()
    try:
        assert len(read_clip(path)) == pytest.approx(60 * made.RATE, abs=1)
        assert tracemalloc.get_traced_memory()[1] < 2 * samples.nbytes
    finally:
        tracemalloc.stop()
