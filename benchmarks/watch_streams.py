"""`watch` on RTSP streams from mediamtx: its cost when all is quiet, and how soon it alerts.

Usage: watch_streams.py MODEL BACKGROUND [SOUND ...] [--streams N] [--days N]

With --days it is given that much audio on stdin instead, to show whether its memory grows.
"""

import argparse
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

from earmark.arrays import SAMPLE_RATE
from earmark.audio.stream import read_whole
from earmark.features.envelope import sounding_spans

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from watching.made_servers import Camera, Watch, Web, mediamtx, pcm, until

QUIET_SECONDS, SLOT_SECONDS = 30, 8
LEVEL, SNR_DB = 0.01, 10


def at_level(path, decibels=0):
    signal = read_whole(path)
    return (signal * (LEVEL * 10 ** (decibels / 20) / signal.std())).astype(np.float32)


def megabytes(watch):
    return round(psutil.Process(watch.process.pid).memory_info().rss / 1e6)


def live(folder, notify):
    with mediamtx(folder, "word") as server:
        place = f"127.0.0.1:{server.port}/room"
        sources = [f"room{at}=rtsp://me:word@{place}" for at in range(args.streams)]
        with (
            Camera(f"rtsp://{place}", background) as camera,
            Watch(args.model, *sources, notify, "--merge-gap=1") as watch,
        ):
            until(lambda: sum(one["kind"] == "up" for one in watch.lines) == args.streams)
            time.sleep(3)
            share = psutil.Process(watch.process.pid).cpu_percent(QUIET_SECONDS)
            print(f"{args.streams} quiet streams: {share}% of a core, {megabytes(watch)} MB")
            delays = []
            for sound in sounds:
                seen, began = len(watch.lines), camera.play(sound)
                time.sleep(SLOT_SECONDS)
                starts = [one for one in watch.lines[seen:] if one["kind"] == "start"]
                delays += [one["came"] - began for one in starts if one["source"] == "room0"][:1]
    print(f"Seconds to an alert, for {len(delays)} of {len(sounds)}:", np.sort(delays).round(2))


def days(folder, notify):
    ten_minutes = np.resize(background, 600 * SAMPLE_RATE)
    with Watch(args.model, "room=-", notify, f"--clips={folder}", stdin=-1) as watch:
        for number, sound in zip(range(1, 144 * args.days + 1), cycle(sounds), strict=False):
            watch.process.stdin.write(pcm(ten_minutes) + pcm(sound))
            if number % 144 == 0:
                print(f"Day {number // 144}: {megabytes(watch)} MB, {len(watch.lines)} lines")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("background", type=Path)
    parser.add_argument("sounds", type=Path, nargs="*")
    parser.add_argument("--streams", type=int, default=8)
    parser.add_argument("--days", type=int)
    args = parser.parse_args()
    background = at_level(args.background)
    sounds = [at_level(path, SNR_DB) for path in args.sounds]
    sounds = [one[sounding_spans(one)[0].start :][: 5 * SAMPLE_RATE] for one in sounds]
    with tempfile.TemporaryDirectory() as scratch, Web() as phone:
        (days if args.days else live)(Path(scratch), f"--notify=json://{phone.host}")
