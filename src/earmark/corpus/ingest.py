"""Decode every listed clip once, and describe it."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.clips import WHOLE, DecodedClip, read_spans, read_spans_tolerantly
from earmark.audio.hearing import SPEECH_BAND, Hearing
from earmark.audio.sources import as_sources, cores_for
from earmark.corpus.annotations import (
    AnnotatedRecording,
    annotations_of,
    clips_of,
    read_through,
    recordings_of,
)
from earmark.corpus.entries import Entry, by_file, with_default_groups
from earmark.corpus.folds import assign_folds
from earmark.corpus.labels import BACKGROUND, UNSURE
from earmark.corpus.manifest import OWN_GROUP, Clip, Manifest
from earmark.corpus.unlabelled import with_unlabelled_stretches
from earmark.errors import EarmarkError, raise_all
from earmark.messages import say
from earmark.storage.files import file_digest, scratch_beside
from earmark.storage.ragged import Ragged, Selection, write_ragged

_BANDWIDTH_RANGE_DB = 60
_BANDWIDTH_FRAME = 256


class Ingested(NamedTuple):
    manifest: Manifest
    recordings: list[AnnotatedRecording]


@dataclass
class Contents:
    """What files turned out to hold, and what was wrong with them."""

    clips: list[Clip] = field(default_factory=list)
    recordings: list[AnnotatedRecording] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # of what was left out

    def read(self, entries: Sequence[Entry], folds: int | None, seed: int) -> Iterator[Signal]:
        """Yield the signal of each clip that is added to `clips`."""
        lengths = sorted(
            one.end - (one.start or 0)
            for one in entries
            if one.annotated and one.end and one.label not in ("", UNSURE)
        )
        files = by_file(with_default_groups(entries, folds))
        decode = partial(_decode_file, lengths=lengths or [1.0], seed=seed)
        with cores_for(as_sources(files)) as (cores, batch):
            jobs = ((None, own) for own in files.values())
            # A long recording yields too many clips to travel with others.
            for _, (found, signals) in cores.map(decode, jobs, 1 if lengths else batch):
                self.clips += found.clips
                self.recordings += found.recordings
                self.problems += found.problems
                self.warnings += found.warnings
                yield from signals
        # Events may coincide, so only clips can contradict each other.
        annotated = {recording.source for recording in self.recordings}
        self.problems += label_conflicts(one for one in self.clips if one.source not in annotated)


def ingest(
    entries: Sequence[Entry],
    audio: Path,
    folds: int | None,
    seed: int,
    warn: Callable[[str], None] = say,
) -> Ingested:
    """Write the clips' signals to `audio`, in the order of the manifest that is returned."""
    decoded = Contents()

    def signals() -> Iterator[Signal]:
        yield from decoded.read(entries, folds, seed)
        raise_all(decoded.problems)
        for warning in decoded.warnings:
            warn(f"Warning: {warning}")
        if not decoded.clips:
            raise EarmarkError("the recordings hold no events and no sound. Label some events.")

    with scratch_beside(audio) as unsorted:
        write_ragged(unsorted, signals())
        order = sorted(range(len(decoded.clips)), key=decoded.clips.__getitem__)
        write_ragged(audio, Selection(Ragged(unsorted), order))
    listed = [decoded.clips[index] for index in order]
    clips = assign_folds(join_duplicates(listed), folds, seed)
    # A recording follows its clips. One that has none is silent, and may go anywhere.
    settled = {(old.source, old.group): new for old, new in zip(listed, clips, strict=True)}
    distinct = {(one.source, one.start): one for one in decoded.recordings}
    recordings = [
        replace(one, group=like.group, fold=like.fold)
        if (like := settled.get((one.source, one.group)))
        else replace(one, fold=clips[0].fold)
        for _, one in sorted(distinct.items())
    ]
    return Ingested(Manifest(clips), recordings)


def read_clips(
    entries: Sequence[Entry], damaged: bool = False, hearing: Hearing = SPEECH_BAND
) -> list[DecodedClip | str]:
    """The clip of each of one file's rows or, where that is unusable, the reason."""
    clips: dict[Entry, DecodedClip | str] = {}
    for reviewed, channel in dict.fromkeys((bool(one.verdict), one.channel) for one in entries):
        own = [one for one in entries if (bool(one.verdict), one.channel) == (reviewed, channel)]
        file, spans = own[0].file, [(one.start, one.end) for one in own]
        read = (
            read_spans_tolerantly(file, spans, channel, hearing)
            if reviewed or damaged
            else read_spans(file, spans, hearing)
        )
        clips.update(zip(own, read, strict=True))
    return [clips[entry] for entry in entries]


def clip_hash(signal: Signal) -> str:
    return hashlib.sha256(signal.data).hexdigest()[:20]


def label_conflicts(clips: Iterable[Clip]) -> list[str]:
    first: dict[str, Clip] = {}
    return [
        f"{twin.path} ('{twin.label}') and {clip.path} ('{clip.label}') are identical audio under "
        "two labels. Remove or relabel one."
        for clip in clips
        if (twin := first.setdefault(clip.hash, clip)).label != clip.label
    ]


def join_duplicates(clips: Sequence[Clip]) -> list[Clip]:
    """Give identical audio one group and one fold; groups that share a clip become one."""
    parent: dict[str, str] = {}

    def root(group: str) -> str:
        while group in parent:
            group = parent[group]
        return group

    first: dict[str, Clip] = {}
    for clip in clips:
        kept, merged = sorted([root(first.setdefault(clip.hash, clip).group), root(clip.group)])
        if kept != merged:
            parent[merged] = kept
    return [replace(clip, group=root(clip.group), fold=first[clip.hash].fold) for clip in clips]


def _decode_file(
    entries: list[Entry], lengths: Sequence[float], seed: int
) -> tuple[Contents, list[Signal]]:
    def at_row(problem: str, entry: Entry) -> str:
        return f"{problem} ({entry.where})" if entry.where else problem

    found, signals, first, damaged = Contents(), [], entries[0], False
    try:
        if first.annotated:
            reader, seconds = read_through(first.file)
            if (error := reader.error(str(first.file))) and not seconds:
                raise error
            annotations = annotations_of(entries, seconds, reader.dropouts)
            annotations, found.warnings = with_unlabelled_stretches(
                annotations, seconds, first.file
            )
            found.warnings += [str(error)] * (damaged := bool(error))
            found.recordings = recordings_of(entries, annotations, file_digest(first.file), seconds)
            entries = [*clips_of(own, first, lengths, seed) for own in found.recordings]
        decoded = read_clips(entries, damaged)
    except EarmarkError as error:
        return Contents(problems=[str(error) if first.annotated else at_row(str(error), first)]), []
    source = found.recordings[0].source if found.recordings else file_digest(first.file)
    for entry, clip in zip(entries, decoded, strict=True):
        if not isinstance(clip, str):
            found.clips.append(_describe(entry, clip, source))
            signals.append(clip.signal)
        elif not (entry.annotated and entry.label == BACKGROUND):  # gaps may be digital silence
            found.problems.append(at_row(f"{entry.file}: {clip}", entry))
    return found, signals


def _describe(entry: Entry, decoded: DecodedClip, source: str) -> Clip:
    digest = clip_hash(decoded.signal)
    whole = (entry.start, entry.end) == WHOLE
    end = "" if entry.end is None else round(entry.end, 6)
    return Clip(
        hash=digest,
        label=entry.label,
        group=entry.group or OWN_GROUP + digest,
        fold=entry.fold,
        path=entry.path,
        span="" if whole else f"{round(entry.start or 0, 6):.12g}-{end}",
        seconds=round(len(decoded.signal) / SAMPLE_RATE, 4),
        rate=decoded.rate,
        channels=decoded.channels,
        clipped=round(decoded.clipped, 5),
        bandwidth_hz=_bandwidth_hz(decoded.signal),
        source=source,
        verdict=entry.verdict,
        channel=entry.channel or 0,
    )


def _bandwidth_hz(signal: Signal) -> float:
    """The highest frequency within 60 dB of the strongest, from a sample of the frames."""
    count = max(1, len(signal) // _BANDWIDTH_FRAME)
    frames = np.resize(signal, _BANDWIDTH_FRAME) if count == 1 else signal
    frames = frames[: count * _BANDWIDTH_FRAME].reshape(count, -1)[:: 1 + count // 32]
    spectrum = np.abs(np.fft.rfft(frames * np.hanning(_BANDWIDTH_FRAME))).mean(axis=0)
    audible = np.flatnonzero(spectrum >= spectrum.max() * 10 ** (-_BANDWIDTH_RANGE_DB / 20))
    return float(audible[-1] * SAMPLE_RATE / _BANDWIDTH_FRAME)
