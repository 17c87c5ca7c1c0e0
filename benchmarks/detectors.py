"""earmark's detector beside its peers, trained on fold 1 and scored on fold 2.

Usage: detectors.py FOLDER OF THE PUBLIC RECORDINGS [A VIRTUAL ENVIRONMENT THAT HOLDS DAS 1]
"""

import os
import pickle
import sys
import tempfile
from io import StringIO
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from run import EARMARK, HERE, script, timed

from earmark.arrays import SAMPLE_RATE
from earmark.audio.decode import open_recording
from earmark.audio.levels import at_standard_level
from earmark.audio.stream import mono_blocks
from earmark.corpus.annotations import Annotation
from earmark.corpus.labels import BACKGROUND, UNSURE
from earmark.scoring.matching import Detection, Matching, match_events

SHORT_WINDOW, SHORT_STEP = 0.02, 0.01
MAX_WINDOWS, SVM_COST = 10_000, 10
DAS_EPOCHS, DAS_STEPS = 15, 150  # its default of 100 whole epochs is meant for a GPU
COLUMNS = ["path", "onset", "offset", "label", "score"]


def write_fold(rows, audio, name):
    """A list of 16 kHz WAVs, which both tools read."""
    files = {path: f"{name}-{number}.wav" for number, path in enumerate(rows.path.unique())}
    for path, file in files.items():
        with open_recording(audio / path) as recording:
            signal = np.concatenate(list(mono_blocks(recording, dither=False)))
        soundfile.write(file, at_standard_level(signal - signal.mean()).clip(-1, 1), SAMPLE_RATE)
    rows.assign(path=rows.path.map(files)).drop(columns="fold").to_csv(f"{name}.csv", index=False)
    return list(files.values())


def train_peer(window):
    """Its features and SVM, on windows that suit the corpus, each labelled by its middle.

    Its own trainer takes a file for each event and normalises that file's level, which leaves it
    unable to tell events from the silence in a recording.
    """
    from audio_analysis import MidTermFeatures, audioTrainTest

    lengths = float(window), float(window) / 2, SHORT_WINDOW, SHORT_STEP
    features, labels = [], []
    for path, own in pd.read_csv("train.csv", dtype={"label": str}).groupby("path"):
        windows = MidTermFeatures.mid_feature_extraction(
            soundfile.read(path, dtype="int16")[0],
            SAMPLE_RATE,
            *(round(length * SAMPLE_RATE) for length in lengths),
        )[0].T
        middles = (1 + np.arange(len(windows))) * lengths[1]
        names = np.full(len(windows), BACKGROUND, object)
        for start, end, label in own[["start", "end", "label"]].dropna().values:
            names[(start <= middles) & (middles < end)] = label
        features.append(windows[names != UNSURE])
        labels.append(names[names != UNSURE])
    features, labels = np.concatenate(features), np.concatenate(labels)
    kept = np.random.default_rng(0).permutation(len(labels))[:MAX_WINDOWS]
    classes, targets = np.unique(labels[kept], return_inverse=True)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-12
    svm = audioTrainTest.train_svm((features[kept] - mean) / deviation, targets, SVM_COST, "rbf")
    Path("peer").write_bytes(pickle.dumps(svm))
    audioTrainTest.save_parameters("peerMEANS", mean, deviation, list(classes), *lengths, False)


def detect_with_peer(window, *files):
    from audio_analysis import audioSegmentation

    found, step = [], float(window) / 2
    for path in files:
        targets, classes, *_ = audioSegmentation.mid_term_file_classification(
            path, "peer", "svm_rbf"
        )
        onset = step / 2  # each label stands for the middle of its window
        for target, run in groupby(targets):
            offset = onset + step * len(list(run))
            found.append((path, onset, offset, classes[int(target)], 1.0))
            onset = offset
    table = pd.DataFrame(found, columns=COLUMNS)
    table[table.label != BACKGROUND].to_csv("peer.csv", index=False)


def run_das(environment, files):
    """It has no label for unsure stretches, so those are silenced."""
    for folder in ("das_train", "das_test"):
        Path(folder).mkdir()
    for path, own in pd.read_csv("train.csv", dtype={"label": str}).groupby("path"):
        signal, unsure = soundfile.read(path)[0], own.label == UNSURE
        for start, end in own[unsure][["start", "end"]].fillna(0).values:
            signal[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)] = 0
        soundfile.write(Path("das_train", path), signal, SAMPLE_RATE)
        own[~unsure][["label", "start", "end"]].dropna().to_csv(
            Path("das_train", f"{Path(path).stem}_annotations.csv"),
            header=["name", "start_seconds", "stop_seconds"],
            index=False,
        )
    for file in files:
        Path("das_test", file).hardlink_to(file)
    das = environment / "bin/python", "-E", environment / "bin/das"
    trained = timed(
        *(*das, "train", "--data-dir", "das_train", "--output-dir", "das", "--seed", 0),
        *("--test-fraction", 0, "--num-epochs", DAS_EPOCHS, "--max-num-steps-per-epoch", DAS_STEPS),
    )
    (model,) = Path("das/checkpoints").glob("*.ckpt")
    searched = timed(*das, "predict", "--data-dir", "das_test", "--checkpoint", model)
    found = [
        (file, onset, offset, label, 1.0)
        for file in files
        for label, onset, offset in pd.read_csv(
            Path("das_test", f"{Path(file).stem}_annotations.csv"), dtype={"name": str}
        ).values
    ]
    pd.DataFrame(found, columns=COLUMNS).to_csv("das.csv", index=False)
    return event_f1("das.csv"), trained, searched


def event_f1(detections):
    found, judged = pd.read_csv(detections, dtype={"label": str}), []
    for path, own in pd.read_csv("test.csv", dtype={"label": str}).groupby("path"):
        marks = [Annotation(*row) for row in own[["start", "end", "label"]].dropna().values]
        rows = found[found.path == path][["onset", "offset", "label", "score"]].values
        judged.append(
            match_events(
                [one for one in marks if one.label != UNSURE],
                [Detection(*row) for row in rows],
                soundfile.info(path).duration,
                [one for one in marks if one.label == UNSURE],
            )
        )
    return 100 * float(Matching.pooled(judged).sweep(0).f1)


def compare(corpus, audio, das):
    rows = pd.read_csv(HERE.parent / f"configs/lists/{corpus}.csv", dtype={"label": str})
    training = rows[rows.fold == 1]
    write_fold(training, audio, "train")
    files = write_fold(rows[rows.fold == 2], audio, "test")
    # Half of a usual event, in whole steps.
    steps = max(2, round((training.end - training.start).median() / 4 / SHORT_STEP))
    window = 2 * steps * SHORT_STEP

    trained = timed(*EARMARK, "train", "train.csv", "--annotated", "-o", "model")
    searched = timed(*EARMARK, "detect", "model", *files)
    results = {"earmark": (event_f1(StringIO(searched.output)), trained, searched)}
    trained = script("detectors.py", "train_peer", window)
    searched = script("detectors.py", "detect_with_peer", window, *files)
    results["pyAudioAnalysis"] = event_f1("peer.csv"), trained, searched
    if das:
        results["DAS"] = run_das(das, files)
    for tool, (f1, trained, searched) in results.items():
        costs = f"{trained.cpu_seconds:.0f} | {searched.cpu_seconds:.1f}"
        print(f"| `{corpus}` | {tool} | {f1:.1f} | {costs} |", flush=True)


def main(audio, das=None):
    audio, das = Path(audio).resolve(), das and Path(das).absolute()
    print("| Corpus | Tool | Event F1 (%) | Training (CPU s) | Search (CPU s) |")
    print("|---|---|--:|--:|--:|")
    for corpus in ("jaw", "finch", "cry"):
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            compare(corpus, audio, das)
            os.chdir(HERE)


if __name__ == "__main__":
    if sys.argv[1] in ("train_peer", "detect_with_peer"):
        globals()[sys.argv[1]](*sys.argv[2:])
    else:
        main(*sys.argv[1:])
