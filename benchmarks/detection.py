"""The detector at its default settings, on sources that it never heard.

Usage: detection.py AUDIO MORE WORK [TASK ...] [--seed N]

AUDIO holds the public recordings, and MORE the further corpora that docs/data.md describes. Test
audio, models and candidates go to WORK. A CSV row is printed for each figure.
"""

import argparse
import resource
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import earmark
from earmark.arrays import SAMPLE_RATE
from earmark.audio.clips import read_spans
from earmark.audio.stream import read_whole
from earmark.corpus.annotations import Annotation
from earmark.features.envelope import sounding_spans
from earmark.scoring.matching import Detection, Matching, match_events
from earmark.seeds import generator

ANNOTATED = ("jaw", "finch", "cry", "cough", "lung", "drums", "bats")
SLOT_SECONDS, TESTED_COUGHS, CARDS = 10, 100, 30
SNR_DB = {"place": 10, "speech": 5, "hum": -20}
NO_COUGHS = ("places", "adult_speech", "child_speech", "music")
THRESHOLDS = np.arange(1, 1000) / 1000


def listed(name):
    """A list from either folder, with absolute paths."""
    folder = args.audio if (args.audio / name).exists() else args.more
    rows = pd.read_csv(folder / name, dtype=str)
    return rows.assign(path=[str(folder.resolve() / path) for path in rows.path])


def saved(rows, name):
    rows.to_csv(path := args.work / f"{name}.csv", index=False)
    return path


def cpu_seconds():
    return sum(sum(resource.getrusage(who)[:2]) for who in (0, resource.RUSAGE_CHILDREN))


def trained(task, corpus, **options):
    before = cpu_seconds()
    model = earmark.train(corpus, args.work / f"{task}.earmark", seed=args.seed, **options)
    report(task, train_cpu_seconds=cpu_seconds() - before)
    return model


def report(task, **figures):
    for name, value in figures.items():
        print(task, name, f"{value:.1f}", sep=",", flush=True)


def candidates(model, paths):
    found = {path: [] for path in paths}
    for event in earmark.detect(model, list(paths), threshold=0, on_error=lambda _: None):
        found[event.path].append(Detection.of(event))
    return found


def annotated(name):
    """Fold 1 trains, and fold 2 tests."""
    rows = listed(f"{name}.csv")
    first, second = (saved(rows[rows.fold == n].drop(columns="fold"), f"{name}{n}") for n in "12")
    model = trained(name, first, annotated=True)
    scores = earmark.evaluate(model, second, annotated=True, on_error=lambda _: None).scores
    report(name, **100 * scores.iloc[-1][["f1", "precision", "recall"]])
    report(name, false_alarms_per_hour=scores.iloc[-1].false_alarms_per_hour)
    report(name, rate=earmark.info(model)["rate"])


def places(half):
    """Every other place trains, where there is noise to train with. The rest test."""
    rows = listed("ambience.csv")
    return rows[rows.noise.isin(sorted(set(rows.noise))[half::2])]


def backgrounds():
    hum = np.sin(2 * np.pi * 50 * np.outer([1, 2, 3], np.arange(SAMPLE_RATE)) / SAMPLE_RATE)
    hum = np.array([1, 0.3, 0.15]) @ hum
    rooms = [read_whole(Path(path)) for path in places(1).path]
    talk = listed("negatives.csv").query("kind == 'adult_speech'").path.iloc[0]
    return {"place": rooms, "speech": [read_whole(Path(talk))], "hum": [hum * rooms[0].std()]}


def scenes(name, sounds):
    """Each sound once in each kind of background. Gives the files, and the true times."""
    slot, rng, events = SLOT_SECONDS * SAMPLE_RATE, generator("benchmark", name), []
    sounds = [sound[: slot // 2] for sound in sounds]
    for number, sound in enumerate(sounds):
        spans, start = sounding_spans(sound), number * slot + slot // 3
        times = (start + np.array([spans[0].start, spans[-1].end])) / SAMPLE_RATE
        events.append(Annotation(*times, name))
    files = {kind: str(args.work / f"{name}-{kind}.wav") for kind in SNR_DB}
    for kind, noises in backgrounds().items():
        parts = []
        for number, sound in enumerate(sounds):
            noise = noises[number % len(noises)]
            part = np.resize(np.roll(noise, rng.integers(len(noise))), slot)
            part *= 10 ** (-SNR_DB[kind] / 20)
            part[slot // 3 :][: len(sound)] += sound
            parts.append(part)
        soundfile.write(files[kind], np.concatenate(parts), SAMPLE_RATE, "FLOAT")
    return files, events


def from_clips(task, model, label, sounds, kinds=None):
    """What is found in scenes, and the false alarms in hours of audio that hold no such sound."""
    files, events = scenes(label, sounds)
    found, threshold = candidates(model, files.values()), model.threshold(label)
    negatives = pd.concat([listed("negatives.csv"), places(1).assign(kind="places")])
    negatives = negatives[negatives.kind.isin(kinds or negatives.kind)]
    before, heard = cpu_seconds(), candidates(model, negatives.path)
    cost, by_kind = cpu_seconds() - before, {}
    for kind, own in negatives.groupby("kind"):
        by_kind[kind] = Matching.pooled(
            match_events([], heard[path], soundfile.info(path).duration) for path in own.path
        )
        rate = by_kind[kind].sweep(threshold).false_alarms_per_hour
        report(task, **{f"false_alarms_per_hour_in_{kind}": rate})
    everything = Matching.pooled(by_kind.values())
    report(task, hours=everything.hours, detect_cpu_seconds_per_hour=cost / everything.hours)
    report(task, false_alarms_per_hour=everything.sweep(threshold).false_alarms_per_hour)
    # Each kind weighs the same, or hours of read speech would hide the rest.
    rates = np.mean([one.sweep(THRESHOLDS).false_alarms_per_hour for one in by_kind.values()], 0)
    at_ten = THRESHOLDS[np.argmax(rates <= 10)]
    for kind, file in files.items():
        matching = match_events(events, found[file], len(sounds) * SLOT_SECONDS)
        default, budgeted = 100 * matching.sweep(np.array([threshold, at_ten])).found
        report(task, **{f"found_{kind}": default, f"found_{kind}_at_10_an_hour": budgeted})


def screams(task, noise=False):
    options = {"noise": saved(places(0), "places")} if noise else {}
    model = trained(task, saved(listed("screams.csv"), "screams"), **options)
    others = listed("voices.csv").query("label == 'scream'").path
    from_clips(task, model, "scream", [read_whole(Path(path)) for path in others])


def few_coughs(count):
    rng = generator("benchmark", "coughs", args.seed)
    given = listed("screams.csv").query("kind == 'Cough'").sample(count, random_state=rng)
    return saved(given[["path"]].assign(label="cough"), f"{count}_coughs")


def coughs(task, count):
    model = trained(task, few_coughs(count), noise=saved(places(0), "places"))
    others = listed("cough.csv").dropna().groupby("path").first().iloc[:TESTED_COUGHS]
    sounds = [
        read_spans(Path(path), [(float(row.start), float(row.end))])[0].signal
        for path, row in others.iterrows()
    ]
    from_clips(task, model, "cough", sounds, NO_COUGHS)


def round_of_verdicts(task, count):
    """The review page's first cards, from fold 1 of `cough`, are judged by its annotations."""
    rows = listed("cough.csv").astype({"start": float, "end": float})
    searched, later = rows[rows.fold == "1"], saved(rows[rows.fold == "2"], "later")
    first = trained(task, corpus := few_coughs(count))
    found = [
        (path, one)
        for path, own in candidates(first, searched.path.unique()).items()
        for one in own
    ]
    found.sort(key=lambda card: abs(card[1].score - first.threshold("cough")))
    verdicts = []
    for path, (start, end, label, _) in found[:CARDS]:
        own = searched[searched.path == path]
        inside = (own.end.clip(upper=end) - own.start.clip(lower=start)).clip(lower=0).sum()
        verdict = "right" if inside > (end - start) / 2 else "unsure" if inside else "wrong"
        verdicts.append((path, start, end, label, verdict))
    verdicts = pd.DataFrame(verdicts, columns=["path", "start", "end", "detected", "verdict"])
    report(task, **verdicts.verdict.value_counts())
    second = trained(task, [corpus, saved(verdicts, f"{task}-verdicts")])
    for when, model in ("before", first), ("after", second):
        scores = earmark.evaluate(model, later, annotated=True, on_error=lambda _: None).scores
        report(task, **{f"f1_{when}": 100 * scores.f1.iloc[-1]})


def minute(task):
    """The cost of the smallest job: one annotated minute."""
    rows = listed("jaw.csv")
    rows = rows[rows.path == rows.path.iloc[0]].drop(columns=["fold", "group"])
    trained(task, saved(rows, task), annotated=True)


TASKS = dict.fromkeys(ANNOTATED, annotated) | {
    "screams": screams,
    "screams_with_noise": partial(screams, noise=True),
    "15_coughs": partial(coughs, count=15),
    "3_coughs": partial(coughs, count=3),
    "round_from_15": partial(round_of_verdicts, count=15),
    "round_from_1": partial(round_of_verdicts, count=1),
    "minute": minute,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in "audio", "more", "work":
        parser.add_argument(folder, type=Path)
    parser.add_argument("tasks", nargs="*", choices=TASKS)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    print("task,figure,value")
    for task in args.tasks or TASKS:
        TASKS[task](task)
