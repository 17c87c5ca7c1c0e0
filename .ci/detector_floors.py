"""Fail if the detector has got much worse on real audio. Usage: detector_floors.py AUDIO

Each floor lies about ten points under what seeds 0 to 2 give at this effort.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import earmark
from earmark.arrays import SAMPLE_RATE
from earmark.audio.stream import read_whole
from earmark.features.envelope import sounding_spans
from earmark.seeds import generator

EFFORT, SNR_DB, SLOT_SECONDS = 0.2, 5, 8
FLOORS = {"jaw": {"f1": 0.7}, "screams over speech": {"found": 0.65, "precision": 0.65}}
LISTS = Path(__file__).parents[1] / "configs/lists"


def read(name, audio):
    with (LISTS / name).open() as file:
        return [row | {"path": str(audio / row["path"])} for row in csv.DictReader(file)]


def write(path, rows):
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return path


def jaw(audio, scratch, seed):
    """Fold 1 trains, and fold 2 tests."""
    rows = read("jaw.csv", audio)
    first, second = (
        write(scratch / f"{fold}.csv", [row | {"fold": ""} for row in rows if row["fold"] == fold])
        for fold in "12"
    )
    model = earmark.train(first, annotated=True, effort=EFFORT, seed=seed)
    return earmark.evaluate(model, second, annotated=True)


def screams_over_speech(audio, scratch, seed):
    """Every third group's screams, over speakers who are left out of training too."""
    talk = [row["path"] for row in read("noises.csv", audio) if row["noise"] == "speech"]
    rows = read("screams.csv", audio)
    screams = [row for row in rows if row["label"] == "scream"]
    unheard = {row["group"] for row in rows if row["path"] in talk}
    unheard |= set(sorted({row["group"] for row in screams})[::3])
    others = [row for row in rows if row["label"] != "scream"][::4]
    clips = [row for row in screams + others if row["group"] not in unheard]
    model = earmark.train(write(scratch / "clips.csv", clips), effort=EFFORT, seed=seed)

    tested = [row["path"] for row in screams if row["group"] in unheard]
    speech = np.concatenate([read_whole(Path(path)) for path in talk])
    scene = np.resize(speech, len(tested) * SLOT_SECONDS * SAMPLE_RATE) * 10 ** (-SNR_DB / 20)
    with (scratch / "scene.txt").open("w") as track:
        for slot, path in enumerate(generator("floors").permutation(tested)):
            scream = read_whole(Path(path))[: (SLOT_SECONDS - 3) * SAMPLE_RATE]
            at, spans = (slot * SLOT_SECONDS + 2) * SAMPLE_RATE, sounding_spans(scream)
            scene[at : at + len(scream)] += scream
            times = np.array([spans[0].start, spans[-1].end]) + at
            print(*times / SAMPLE_RATE, "scream", sep="\t", file=track)
    soundfile.write(scratch / "scene.wav", scene, SAMPLE_RATE, "FLOAT")
    return earmark.evaluate(model, scratch / "scene.wav")


def main(audio, seed=0):
    low = False
    for name, measure in zip(FLOORS, (jaw, screams_over_speech), strict=True):
        with tempfile.TemporaryDirectory() as scratch:
            scores = measure(Path(audio).resolve(), Path(scratch), int(seed)).scores.iloc[-1]
        for metric, floor in FLOORS[name].items():
            print(f"{name}: {metric} {scores[metric]:.3f}, and the floor is {floor}")
            low |= not scores[metric] >= floor
    sys.exit(int(low))


if __name__ == "__main__":
    main(*sys.argv[1:])
