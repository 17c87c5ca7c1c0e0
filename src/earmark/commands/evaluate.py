"""`earmark evaluate`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.discovery import is_audio
from earmark.audio.sources import PathLike, Source, as_sources, cores_for
from earmark.commands.corpora import Corpora, CorpusReader
from earmark.commands.given_detections import GivenDetections, is_table
from earmark.corpus.annotations import Annotation, annotations_of, gaps_between
from earmark.corpus.entries import Entry, by_file
from earmark.corpus.ingest import clip_hash, read_clips
from earmark.corpus.labels import BACKGROUND_NAMES, UNSURE
from earmark.corpus.listing import classes_of
from earmark.corpus.unlabelled import with_unlabelled_stretches
from earmark.corpus.verdicts import LONGEST_SECONDS
from earmark.detection.finder import Event
from earmark.errors import EarmarkError, OnError, reporting, unknown
from earmark.messages import ProgressBar, counted
from earmark.model.model import Model, as_model
from earmark.scoring.matching import NEVER, Counts, Detection, Match, Matching, match_events
from earmark.search import Began, Ended, Finding, Search
from earmark.storage.csv_files import is_new_or_has_columns, write_frame
from earmark.storage.files import atomic, file_digest

ALL = "all"
_MISTAKE_COLUMNS = ["path", "onset", "offset", "label", "score", "mistake"]
_RATES = ("precision", "recall", "f1", "found", "false_alarms_per_hour")


class Evaluation(NamedTuple):
    scores: pd.DataFrame  # a row a class, and a last row for all
    mistakes: pd.DataFrame
    warnings: list[str]


def evaluate(
    model: Model | PathLike,
    corpus: Corpora,
    *,
    annotated: bool = False,
    as_clips: bool = False,
    mistakes: PathLike | None = None,
    merge_gap: float | None = None,
    threshold: float | None = None,
    match: str = Match.iou,
    rate: int = SAMPLE_RATE,
    progress: bool = False,
    on_error: OnError = None,
) -> Evaluation:
    """Score `detect` on annotated recordings or verdicts, or `predict` on clips.

    In place of a model, a CSV may hold any detector's events. `annotated` says that a corpus's CSV
    names every event in its recordings. `mistakes` is a CSV to write. `merge_gap` and `threshold`
    work as in `detect`. `match` is iou, or sed_eval's collar or segment.
    A bad file raises EarmarkError, or is passed to `on_error` while all that is intact is scored.
    """
    if match not in Match:
        raise EarmarkError(unknown("match", match, list(Match)))
    detector = Path(str(model)) if is_table(model) else as_model(model).with_threshold(threshold)
    if mistakes is not None and not is_new_or_has_columns(Path(mistakes), _MISTAKE_COLUMNS):
        raise EarmarkError(
            f"{Path(mistakes)}: it exists and is not a list of mistakes. Choose another name."
        )
    one_recording = isinstance(corpus, str | os.PathLike) and is_audio(Path(corpus))
    annotated = annotated or ((isinstance(detector, Path) or one_recording) and not as_clips)
    with CorpusReader(None, annotated, as_clips, rate, progress).entries(corpus) as (entries, _):
        if len({(entry.annotated, bool(entry.verdict)) for entry in entries}) > 1:
            raise EarmarkError(
                "clips, annotated recordings and verdicts score differently. Give one kind."
            )
        if reviewed := bool(entries[0].verdict):
            entries = [replace(entry, annotated=True) for entry in entries]
        bar = ProgressBar("Files", len(by_file(entries)), progress)
        evaluator = _Evaluator(Match(match), bar, on_error)
        if isinstance(detector, Model):
            entries = evaluator.in_terms_of(detector, entries)
        if not entries[0].annotated:
            if isinstance(detector, Path) or threshold is not None or match != Match.iou:
                raise EarmarkError(
                    "detections, --threshold and --match are about events, and this corpus holds "
                    "clips. Give annotated recordings, with --annotated if they are a list."
                )
            rows = evaluator.clips(detector, entries)
        elif isinstance(detector, Path):
            table = evaluator.of_table(detector, entries, threshold, merge_gap)
            rows = evaluator.events(table, entries)
        else:
            rows = evaluator.events(_of_model(detector, merge_gap), entries)
    if reviewed:  # too little of the audio was judged for a rate
        rows = [row | {"false_alarms_per_hour": np.nan} for row in rows]
    warnings = evaluator.warnings
    if evaluator.trained_on:
        warnings.append(
            f"The model was trained on audio from {len(evaluator.trained_on)} of these files, "
            f"such as {min(evaluator.trained_on)}, so the figures flatter it."
        )
    wrong = pd.DataFrame(evaluator.mistakes, columns=_MISTAKE_COLUMNS).round(6)
    if mistakes is not None:
        with atomic(Path(mistakes)) as unfinished:
            write_frame(unfinished, wrong)
    return Evaluation(pd.DataFrame(rows), wrong, warnings)


class _Detector(NamedTuple):
    """A model, or a table of detections."""

    classes: Sequence[str]
    findings: Callable[[list[Source], int | None], Iterable[Finding]]  # of sources, on a channel
    slowdown: float = 1.0


def _of_model(model: Model, merge_gap: float | None) -> _Detector:
    return _Detector(
        model.event_classes,
        lambda sources, channel: Search(model, merge_gap, channel).findings(sources),
        model.hearing.slowdown,
    )


def _event_classes(labels: Iterable[str]) -> set[str]:
    return {label for label in labels if label.lower() not in BACKGROUND_NAMES}


def _with_models_background(model: Model, entries: Sequence[Entry]) -> list[Entry]:
    """Rename labels such as `other` and `noise` to the model's one background class."""
    synonyms = {one for one in classes_of(entries) if one.lower() in BACKGROUND_NAMES}
    synonyms -= set(model.classes)
    return [
        replace(one, label=model.background[0])
        if one.label in synonyms and len(model.background) == 1
        else one
        for one in entries
    ]


def _unknown_labels(model: Model, entries: Sequence[Entry]) -> list[str]:
    labels, annotated = classes_of(entries), entries[0].annotated
    if annotated:
        labels = [
            one for one in labels if one in model.classes or one.lower() not in BACKGROUND_NAMES
        ]
    unknown_labels = [label for label in labels if label not in model.classes]
    if unknown_labels and unknown_labels == labels:
        raise EarmarkError(
            f"the corpus has the labels {', '.join(labels)}, but the model has "
            f"{', '.join(model.classes)}. Use the model's names."
        )
    fate = "count as background" if annotated else "are left out"
    return (
        [f"The model has no class {', '.join(unknown_labels)}; those {fate}."]
        if unknown_labels
        else []
    )


class _Evaluator:
    """Runs a detector over a corpus, noting its mistakes and the files that it was trained on."""

    def __init__(self, match: Match, bar: ProgressBar, on_error: OnError) -> None:
        self._match, self._bar, self._on_error = match, bar, on_error
        self._training_digests: set[str] = set()
        self.warnings: list[str] = []
        self.trained_on: set[str] = set()
        self.mistakes: list[tuple[Any, ...]] = []

    def in_terms_of(self, model: Model, entries: Sequence[Entry]) -> list[Entry]:
        self._training_digests = set(model.notes.get("heard", ()))
        renamed = _with_models_background(model, entries)
        self.warnings += _unknown_labels(model, renamed)
        return renamed

    def of_table(
        self, path: Path, entries: Sequence[Entry], threshold: float | None, merge_gap: float | None
    ) -> _Detector:
        """A table cannot say which classes it never looked for, so all of the corpus's count."""
        labelled = _event_classes(classes_of(entries))
        recordings = {entry.file: entry.path for entry in entries}
        given = GivenDetections(path, recordings, labelled, threshold, merge_gap)
        detected = _event_classes(given.labels)
        if labelled and detected and not labelled & detected:
            raise EarmarkError(
                f"{path}: it has the labels {', '.join(sorted(detected))}, but the corpus has "
                f"{', '.join(sorted(labelled))}. Use the corpus's names."
            )
        if extra := ", ".join(sorted(detected - labelled)):
            self.warnings.append(f"The corpus has no {extra}, so those detections are false.")
        if given.strays:
            self.warnings.append(
                f"{path} names {counted(len(given.strays), 'recording')} that the corpus lacks, "
                f"such as {given.strays[0]}. Those rows are left out."
            )
        return _Detector(sorted(labelled | detected), given.findings)

    def events(self, detector: _Detector, entries: Sequence[Entry]) -> list[dict[str, Any]]:
        files, matchings = by_file(entries), {}
        places = {file: place for place, file in enumerate(files, 1)}
        for channel in dict.fromkeys(entry.channel for entry in entries):
            heard = by_file(entry for entry in entries if entry.channel == channel)
            for own, matching in reporting(
                self._matchings(detector, heard, channel), self._on_error
            ):
                self._note_if_trained_on(own, digest := file_digest(own.file))
                self._note_mistakes(own.path, matching)
                matchings[digest, channel] = matching  # a copy is no new evidence
                self._bar.update(places[own.file], len(files))
        self._bar.close()
        whole = Matching.pooled(matchings.values())
        rows = [_event_row(label, whole.sweep(NEVER, label)) for label in detector.classes]
        return [*rows, _event_row(ALL, whole.sweep(NEVER))]

    def _matchings(
        self, detector: _Detector, files: Mapping[Path, list[Entry]], channel: int | None
    ) -> Iterator[tuple[Entry, Matching] | EarmarkError]:
        entries: list[Entry] = []
        detections: list[Detection] = []
        for one in detector.findings(as_sources(files), channel):
            match one:
                case EarmarkError():
                    # Damage elsewhere in a recording does not touch its verdicts.
                    yield from [] if entries and entries[0].verdict else [one]
                    entries = []
                case Began():
                    entries, detections = files[Path(one.name)], []
                case Event() if one.label in detector.classes:
                    detections.append(Detection.of(one))
                case Ended() if one.seconds:
                    try:
                        yield entries[0], self._matching(detector, one, detections, entries)
                    except EarmarkError as error:
                        yield error
                    entries = entries if one.dropouts else []

    def _matching(
        self,
        detector: _Detector,
        recording: Ended,
        detections: list[Detection],
        entries: list[Entry],
    ) -> Matching:
        file, seconds = entries[0].file, recording.seconds
        annotations = annotations_of(entries, seconds, recording.dropouts)
        if entries[0].verdict:
            annotations += [Annotation(*gap, UNSURE) for gap in gaps_between(annotations, seconds)]
            longest = LONGEST_SECONDS / detector.slowdown
            detections = [
                one._replace(offset=min(one.offset, one.onset + longest)) for one in detections
            ]
        else:
            annotations, warnings = with_unlabelled_stretches(annotations, seconds, file)
            self.warnings += warnings
        events = [one for one in annotations if one.label in detector.classes]
        labelled, found = (
            sorted((round(one[0], 3), round(one[1], 3)) for one in own)
            for own in (events, detections)
        )
        if labelled == found != [] and not entries[0].verdict:
            self.warnings.append(
                f"The labels of {file} are these very detections, to the millisecond, "
                "so the figures say nothing."
            )
        unsure = [one for one in annotations if one.label == UNSURE]
        return match_events(events, detections, seconds, unsure, self._match)

    def clips(self, model: Model, entries: Sequence[Entry]) -> list[dict[str, Any]]:
        truths, predicted = [], []
        read: list[Entry] = []
        known = [one for one in entries if one.label in model.classes]
        features = self._features(model, known, read)
        for index, decision in enumerate(
            model.predict_features(reporting(features, self._on_error))
        ):
            entry = read[index]
            truths.append(entry.label)
            predicted.append(decision.label)
            if decision.label != entry.label:
                place, score = (entry.path, entry.start, entry.end), decision.probabilities.max()
                self.mistakes.append((*place, entry.label, score, f"taken for {decision.label}"))
        pairs = pd.DataFrame({"truth": truths, "guess": predicted})
        counts = pd.DataFrame(
            {
                "clips": pairs["truth"].value_counts(),
                "predictions": pairs["guess"].value_counts(),
                "right": pairs["truth"][pairs["truth"] == pairs["guess"]].value_counts(),
            }
        )
        counts = counts.reindex(model.classes).fillna(0).astype(int)
        counts = pd.concat([counts, counts.sum().to_frame(ALL).T])
        right = counts.pop("right")
        table = counts.assign(
            precision=right / counts["predictions"],
            recall=right / counts["clips"],
            f1=2 * right / (counts["clips"] + counts["predictions"]),
        )
        return list(table.reset_index(names="label").to_dict("records"))

    def _note_mistakes(self, path: str, matching: Matching) -> None:
        wrong = [
            (path, *event[:3], None, "mistimed" if event.found_at > NEVER else "miss")
            for event in matching.events
            if event.matched_at == NEVER
        ] + [(path, *one[:4], "false alarm") for one in matching.detections if one.false_alarm]
        self.mistakes += sorted(wrong, key=lambda row: row[1])

    def _features(
        self, model: Model, entries: Sequence[Entry], read: list[Entry]
    ) -> Iterator[Array | EarmarkError]:
        files = by_file(entries)
        with cores_for(as_sources(files)) as (cores, batch):
            jobs = ((own, own) for own in files.values())
            for own, clips in cores.map(partial(_clip_features, model), jobs, batch):
                for entry, clip in zip(own, clips, strict=False):
                    if isinstance(clip, _Clip):
                        self._note_if_trained_on(entry, *clip.digests)
                        read.append(entry)
                    yield clip.features if isinstance(clip, _Clip) else clip
                self._bar.advance()
        self._bar.close()

    def _note_if_trained_on(self, entry: Entry, *digests: str) -> None:
        if self._training_digests.intersection(digests):
            self.trained_on.add(entry.path)


class _Clip(NamedTuple):
    features: Array
    digests: tuple[str, str]  # of its file and of its samples


def _clip_features(model: Model, entries: Sequence[Entry]) -> list[_Clip | EarmarkError]:
    """The clips of one file's rows; or one error, if the file cannot be read at all."""
    try:
        clips = read_clips(entries, hearing=model.hearing)
    except EarmarkError as error:
        return [error]
    digest = file_digest(file := entries[0].file)
    return [
        EarmarkError(f"{file}: {clip}")
        if isinstance(clip, str)
        else _Clip(model.features(clip.signal), (digest, clip_hash(clip.signal)))
        for clip in clips
    ]


def _event_row(label: str, counts: Counts) -> dict[str, Any]:
    sizes = {"label": label, "events": int(counts.events), "detections": int(counts.detections)}
    return sizes | {name: float(getattr(counts, name)) for name in _RATES}
