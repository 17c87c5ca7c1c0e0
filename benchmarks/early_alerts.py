"""The bouts that `watch` alerts on, beside those that `detect --merge-gap 10` reports.

Usage: early_alerts.py WORK NEGATIVES.csv

WORK is detection.py's, with its models. NEGATIVES.csv lists recordings without screams.
"""

import sys
from pathlib import Path

import pandas as pd

import earmark
from earmark.audio.sources import sources_in
from earmark.detection.finder import Event
from earmark.search import Search

GAP_SECONDS = 10


def bouts(model, paths, early):
    findings = Search(model, GAP_SECONDS, early=early).findings(sources_in(list(paths), 16_000))
    return [one for one in findings if isinstance(one, Event)]


def overlap(one, path, label, start, end):
    return (one.path, one.label) == (path, label) and one.onset < end and start < one.offset


def compare(name, model, paths, truth=()):
    model = earmark.Model.load(work / f"{model}.earmark")
    late, early = (bouts(model, paths, early) for early in (False, True))
    spans = [(one.path, one.label, one.onset, one.offset) for one in late]
    kept = sum(any(overlap(one, *span) for one in early) for span in spans)
    false = [
        sum(not any(overlap(one, *event) for event in truth) for one in found)
        for found in (late, early)
    ]
    print(name, len(late), kept, len(early), *false, sep=",", flush=True)


if __name__ == "__main__":
    work, negatives = map(Path, sys.argv[1:])
    print("task,detect,of_those_in_watch,watch,false_in_detect,false_in_watch")
    for name in "jaw", "finch", "cry", "cough", "drums":
        rows = pd.read_csv(work / f"{name}2.csv")
        events = rows[["path", "label", "start", "end"]].dropna().to_numpy()
        compare(name, name, rows.path.unique(), events)
    paths = [str(negatives.parent / path) for path in pd.read_csv(negatives).path]
    compare("no screams", "screams", paths)
