"""Recordings in many containers, whole and broken."""

import io
import struct

import av
import made
import numpy as np
import soundfile


def encode(path, container, codec, signal, retime=lambda seconds: seconds, rate=48_000):
    """`retime` gives each packet its time in the file, or None to lose it."""
    bit_rate = {"bit_rate": 128_000} if codec == "aac" else {}
    with av.open(str(path), "w", format=container) as file:
        stream = file.add_stream(codec, rate=rate, layout="mono", **bit_rate)
        frame = av.AudioFrame.from_ndarray(signal[None], "fltp", "mono")
        frame.sample_rate, frame.pts = made.RATE, 0
        for packet in [*stream.encode(frame), *stream.encode(None)]:
            if (seconds := retime(packet.pts * packet.time_base)) is not None:
                packet.pts = packet.dts = round(seconds / packet.time_base)
                file.mux(packet)
    return path


def saved(signal, container="WAV", rate=made.RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, signal, rate, format=container, **options)
    return file.getvalue()


def claiming(wav, data_bytes):
    """The same WAV with another length in its header."""
    field = wav.index(b"data") + 4
    return wav[:field] + struct.pack("<I", data_bytes) + wav[field + 4 :]


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def overwritten(content, count=1024):
    """With a bad sector two fifths of the way through."""
    at = len(content) * 2 // 5
    return content[:at] + np.random.default_rng(0).bytes(count) + content[at + count :]
