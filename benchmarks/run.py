"""Time earmark beside its peers, in one run. Usage: run.py [FOLDER OF THE PUBLIC RECORDINGS]"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
EARMARK = [sys.executable, "-m", "earmark"]
WITHOUT_SERVER = [
    *(sys.executable, "-c"),
    "from earmark.runner import job_server; job_server.fork_scripts = lambda needed_soon: None; "
    "from earmark.cli import main; main()",
]
ONE_CORE = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
STAGES = [
    ("MFCC + GFCC + deltas", "earmark_cepstra", "librosa + spafe", "librosa_spafe_cepstra"),
    ("MFCC + GFCC + deltas", "earmark_cepstra", "audioflux", "audioflux_cepstra"),
    ("Exact GFCC", "earmark_gfcc", "gammatone", "gammatone_gfcc"),
    ("MFCC + deltas", "earmark_mfcc", "librosa", "librosa_mfcc"),
    ("MFCC + deltas", "earmark_mfcc", "audioflux", "audioflux_mfcc"),
    ("MFCC + deltas", "earmark_mfcc", "the windowed FFT alone", "windowed_fft"),
    ("Fit and score one fold", "earmark_fold", "SVC", "svc_fold"),
    ("`robust` features", "earmark_descriptor", "pyAudioAnalysis", "pyaudioanalysis_features"),
]


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process
    output: str
    cpu_seconds: float  # of the process and its children


def timed(*command, repeats=1):
    timings = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)), stdout=out, stderr=errors, env=os.environ | ONE_CORE
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            out.seek(0)
            errors.seek(0)
            if status:
                sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
            timings.append(
                Timing(
                    seconds,
                    usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10),
                    out.read(),
                    usage.ru_utime + usage.ru_stime,
                )
            )
    return min(timings)


def script(name, *arguments, repeats=1):
    return timed(sys.executable, HERE / name, *arguments, repeats=repeats)


def show(work, ours, peer="", theirs=None):
    versus = (
        f"{theirs.seconds:.3g} | {theirs.megabytes:.0f} | {theirs.seconds / ours.seconds:.2f}x"
        if theirs
        else " | | "
    )
    print(f"| {work} | {ours.seconds:.3g} | {ours.megabytes:.0f} | {peer} | {versus} |", flush=True)


def from_cold(*command):
    for folder in ("results", ".snakemake"):
        shutil.rmtree(folder, ignore_errors=True)
    return timed(*command)


def study(audio):
    """Time the cold experiment, whose files the other benchmarks then use."""
    flags = (
        ["--configfile", HERE.parent / "configs/public.yaml", "--config", f"data_dir={audio}"]
        if audio
        else []
    )
    arguments = ["run", "scream_noise", *flags, "--cores", "2"]
    run = [*EARMARK, *arguments]
    from_cold(*run)  # this one also compiles, as the first run after an install does
    afresh = min(from_cold(*WITHOUT_SERVER, *arguments) for _ in range(2))
    ours = min(from_cold(*run) for _ in range(2))
    work = Path("results", "public" if audio else "demo", "work")
    # Jobs are not children of this process, so their peaks come from their logs.
    peaks = (
        json.loads(file.read_text())["peak_megabytes"]
        for file in work.with_name("logs").rglob("*.json")
    )
    ours = ours._replace(megabytes=max(ours.megabytes, *peaks))
    if audio:
        root, noises = audio, [audio / "noisex/babble.wav", audio / "babble/babble.wav"]
    else:
        root, noises = work / "synthetic/screams", ["babble.wav"]
        script("recordings.py", "write_noise", work, "babble.wav")
    script("stages.py", "librosa_spafe_cepstra", work)  # librosa compiles on first use too
    theirs = script(
        "plain_script.py", work / "corpora/screams/manifest.csv", root, *noises, repeats=2
    )
    show("`scream_noise` from cold, two cores", ours, "librosa + spafe + scikit-learn", theirs)
    show("The same", ours, "earmark without its job server", afresh)

    Path("Empty.smk").write_text("rule all:\n    input: 'Empty.smk'\n")
    bare = timed(sys.executable, "-m", "snakemake", "-s", "Empty.smk", "-c", "2", repeats=3)
    show("A run with nothing to do", timed(*run, repeats=3), "Snakemake's own no-op", bare)
    timed(*EARMARK, "run", work.parent / "listen/screams/clean", *flags)
    return work


def stages(work):
    timings = {}
    for title, ours, peer, theirs in STAGES:
        for contender in {ours, theirs} - timings.keys():
            timing = script("stages.py", contender, work)
            timings[contender] = timing._replace(seconds=float(timing.output.split()[-1]))
        show(title, timings[ours], peer, timings[theirs])


def commands(work):
    show(
        "`earmark --help`",
        timed(*EARMARK, "--help", repeats=5),
        "Python's start",
        timed(sys.executable, "-c", "", repeats=5),
    )
    clips = work.parent / "listen/screams/clean"
    show("`check`", timed(*EARMARK, "check", clips))
    for method in ("sep", "asst", "robust"):
        show(
            f"`train --method {method}`",
            timed(*EARMARK, "train", clips, "--method", method, "-o", "model"),
        )
    files = sorted(clips.glob("*/*.wav"))
    show("`predict`, one clip", timed(*EARMARK, "predict", "model", files[0], repeats=3))
    passes = -(-10_000 // len(files))
    show(
        f"`predict`, {passes * len(files):,} clips",
        timed(*EARMARK, "predict", "model", *[clips] * passes),
    )
    for minutes in (10, 60, 600):
        script("recordings.py", "write_scene", work, minutes, f"{minutes}.wav")
    show(
        "`adapt` to ten minutes",
        timed(*EARMARK, "adapt", "model", "10.wav", "--corpus", clips, "-o", "new"),
    )
    script("recordings.py", "train_peer", work, "peer")
    for minutes in (10, 60, 600):
        ours = timed(*EARMARK, "detect", "model", f"{minutes}.wav")
        peer = (
            ()
            if minutes > 60
            else (
                "pyAudioAnalysis",
                script("recordings.py", "detect_with_peer", "peer", f"{minutes}.wav"),
            )
        )
        show(f"`detect` on {minutes} minutes", ours, *peer)


def main(audio=None):
    audio = audio and Path(audio).resolve()
    print(
        "Real recordings." if audio else "Synthetic audio.",
        "The ratio is the peer's time over earmark's.\n",
    )
    print(
        "| Work | Seconds | MB | Peer | Its seconds | Its MB | Ratio |",
        "|---|--:|--:|---|--:|--:|--:|",
        sep="\n",
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        work = study(audio)
        stages(work)
        commands(work)
        import numpy as np  # only now: a child's peak memory starts from its parent's

        gap = np.abs(np.load(work / "earmark_fold.npy") - np.load(work / "svc_fold.npy")).max()
        print(f"\nThe two SVMs' scores differ by at most {gap:.1g}.")
        os.chdir(HERE)


if __name__ == "__main__":
    main(*sys.argv[1:])
