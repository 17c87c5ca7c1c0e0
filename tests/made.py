"""Sounds, files and studies that the tests make for themselves."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
import yaml

from earmark.corpus.manifest import Clip, Manifest

RATE = 16_000
CHECKOUT = Path(__file__).parents[1]
EARMARK = [sys.executable, "-m", "earmark"]


def sound(kind, seed=0, seconds=0.6, rate=RATE):
    """A `whistle`, `hum`, `hiss` or `knock`, different for each seed."""
    rng = np.random.default_rng([seed, len(kind), ord(kind[1])])
    time = np.arange(round(seconds * rate)) / rate
    if kind in ("whistle", "hum"):
        pitch = rng.uniform(800, 1000) if kind == "whistle" else rng.uniform(150, 220)
        signal = sum(
            np.sin(2 * np.pi * pitch * k * (time + 0.05 * time**2) + k) / k for k in (1, 2, 3)
        )
    else:
        signal = rng.standard_normal(len(time)) * (np.exp(-14 * time) if kind == "knock" else 1)
    signal = signal * np.minimum(1, 0.2 + np.minimum(time, time[::-1]) * 20)
    return (0.4 * signal / np.abs(signal).max()).astype(np.float32)


def noise(seconds, level=0.003, seed=0):
    return level * np.random.default_rng(seed).standard_normal(round(seconds * RATE), np.float32)


def take(kind, seed):
    """A sound with a little room tone, as a microphone would catch it."""
    seconds = 0.4 + 0.08 * (seed % 5)
    return sound(kind, seed, seconds) + noise(seconds, 0.002, seed)


def scene(seconds, events, level=0.003):
    """Noise with (start, signal) pairs added."""
    audio = noise(seconds, level)
    for start, signal in events:
        audio[round(start * RATE) :][: len(signal)] += signal
    return audio


def write(path, signal, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, signal, rate, **options)
    return path


def class_folders(folder, kinds=("whistle", "hiss"), count=8, labels=None, first=0):
    for kind, label in zip(kinds, labels or kinds, strict=True):
        for seed in range(first, first + count):
            write(folder / label / f"{kind}{seed // 2}_{seed}.wav", take(kind, seed))
    return folder


def annotated_folder(folder, kinds=("whistle", "hum"), count=6, first=0):
    """Recordings of four events each, with an Audacity label track beside every one."""
    for number in range(first, first + count):
        events = [(1 + 2 * at + number % 3 / 10, kinds[at % len(kinds)]) for at in range(4)]
        sounds = [(start, sound(kind, 9 * number + round(start))) for start, kind in events]
        write(folder / f"day{number}.wav", scene(9, sounds, 0) + noise(9, seed=number))
        lines = (f"{start}\t{start + 0.6:.1f}\t{kind}\n" for start, kind in events)
        (folder / f"day{number}.txt").write_text("".join(lines))
    return folder


def manifest(labels, groups=None, folds=None):
    groups = range(len(labels)) if groups is None else groups
    folds = [""] * len(labels) if folds is None else folds
    return Manifest(
        [
            Clip(
                f"{row:08}",
                str(label),
                str(group),
                str(fold),
                f"{row}.wav",
                "",
                1.0,
                RATE,
                1,
                0.0,
                8000.0,
            )
            for row, (label, group, fold) in enumerate(zip(labels, groups, folds, strict=True))
        ]
    )


def earmark_after(code):
    """The command, in a process that first runs `code`. A `preexec_fn` would fork this one."""
    return [
        sys.executable,
        "-P",
        "-c",
        f"{code}; import os; os.execv({sys.executable!r}, {EARMARK} + os.sys.argv[1:])",
    ]


INTERRUPTIBLE = earmark_after("import signal; signal.signal(signal.SIGINT, signal.SIG_DFL)")


def earmark(*arguments, cwd=None, ok=True, command=EARMARK, **options):
    done = subprocess.run(
        [*command, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stderr
    return done


def tiny_study(folder):
    """Write two small corpora, and return a config over them."""
    class_folders(folder / "one")
    class_folders(folder / "two", ("hum", "knock"))
    return {
        "name": "tiny",
        "corpora": {
            "one": {"path": "one", "target": "whistle", "folds": 2},
            "two": {"path": "two", "folds": 2},
        },
        "noises": {"road": {"generate": "traffic"}},
        "experiments": {
            "first": {"corpus": "one", "systems": ["score_fusion"], "test": ["clean", "road_-5dB"]},
            "second": {"corpus": "two", "systems": ["duration"]},
        },
    }


def save_config(folder, config, **options):
    (folder / "config.yaml").write_text(yaml.safe_dump(config, **options), encoding="utf-8")
    return folder / "config.yaml"


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def result_files(folder):
    """The bytes of every experiment's CSV files."""
    files = sorted(folder.glob("results/*/*/*.csv"))
    assert files
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def whisper_weights(layers=2, width=64):
    """Random ones, named and shaped as the published ones are."""
    shapes = {"conv1.weight": (width, 80, 3), "conv2.weight": (width, width, 3)}
    for at in range(layers):
        own = {f"self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
        own |= {"fc1": (4 * width, width), "fc2": (width, 4 * width)}
        own |= dict.fromkeys(("self_attn_layer_norm", "final_layer_norm"), (width,))
        shapes |= {f"layers.{at}.{name}.weight": shape for name, shape in own.items()}
    shapes |= {
        name.replace("weight", "bias"): shape[:1]
        for name, shape in shapes.items()
        if "k_proj" not in name
    }
    shapes["embed_positions.weight"] = (1500, width)
    rng = np.random.default_rng(0)
    return {
        f"model.encoder.{name}": rng.normal(0, 0.1, shape).astype(np.float16).astype(np.float32)
        for name, shape in shapes.items()
    }


def saved_verdicts(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return path
