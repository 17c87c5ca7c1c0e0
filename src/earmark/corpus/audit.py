"""What a corpus holds, and what in it could flatter a result."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from earmark.arrays import Array
from earmark.corpus.annotations import AnnotatedRecording
from earmark.corpus.labels import spelling_warnings
from earmark.corpus.manifest import Manifest
from earmark.messages import counted, listed

UNGROUPED = (
    "The corpus is ungrouped: clips cut from one recording or speaker can land on both sides of "
    "a split, which flatters results. Add a group column or a group pattern."
)
IN_BLOCKS = (
    "There are too few recordings to split, so each is cut into long contiguous blocks. "
    "Blocks of one recording resemble each other, which flatters results."
)
_FEW_GROUPS = 5
_CLIPPED_FRACTION = 0.001
_TELLING_AUC = 0.8
# Each column's name in prose, its unit, and the least ratio of medians that is worth a warning.
_SHORTCUTS = {
    "rate": ("Sample rate", "Hz", 1.0),
    "bandwidth_hz": ("Bandwidth", "Hz", 1.15),
    "seconds": ("Duration", "s", 1.3),
}


@dataclass(frozen=True)
class Audit:
    classes: list[dict[str, Any]]  # one summary row a class
    warnings: list[str]
    problems: list[str]  # these stop training and studies
    contents: str = ""  # a sentence on what was found


def audit(manifest: Manifest, recordings: Sequence[AnnotatedRecording] = ()) -> Audit:
    summary = [_summarise(manifest, label) for label in manifest.classes]
    warnings = [
        f"Class '{row['class']}' has only {row['groups']} groups, so its results are uncertain."
        for row in summary
        if 1 < row["groups"] < _FEW_GROUPS
    ]
    warnings += [
        f"Class '{row['class']}' has one group, so it is trained on but unchecked."
        for row in summary
        if row["groups"] == 1
    ]
    if sum(row["groups"] > 1 for row in summary) < 2:
        warnings.append("A study needs two classes that each have two groups; `train` does not.")
    # An event's length is part of what a detector may learn, so it is no shortcut there.
    shortcuts = [name for name in _SHORTCUTS if not (recordings and name == "seconds")]
    warnings = [*_grouping(manifest), *warnings, *_shortcuts(manifest, shortcuts)]
    return Audit(summary, [*warnings, *_oddities(manifest)], [], contents(manifest, recordings))


def contents(manifest: Manifest, recordings: Sequence[AnnotatedRecording]) -> str:
    if recordings:
        events = [*recording.events for recording in recordings]
        return (
            f"{counted(len(events), 'event')} of "
            f"{counted(len({event.label for event in events}), 'class', 'classes')} in "
            f"{counted(len({one.source for one in recordings}), 'annotated recording')}, "
            f"{sum(one.seconds for one in recordings) / 60:.1f} minutes."
        )
    return (
        f"{counted(len(manifest), 'clip')} of {counted(len(manifest.classes), 'class', 'classes')} "
        f"in {counted(len(set(manifest.groups)), 'group')}, "
        f"{manifest.column('seconds').sum() / 60:.1f} minutes."
    )


def _grouping(manifest: Manifest) -> Iterator[str]:
    if not manifest.grouped:
        yield UNGROUPED
    elif manifest.in_blocks:
        yield IN_BLOCKS
    elif manifest.ungrouped_count:
        ungrouped = counted(manifest.ungrouped_count, "clip")
        yield f"No group is given for {ungrouped}, so each counts as its own."
    elif len(set(manifest.groups)) == len(manifest):
        yield "Every group is a single clip, as if the corpus were ungrouped. Check the groups."


def _summarise(manifest: Manifest, label: str) -> dict[str, Any]:
    clips = [clip for clip in manifest.clips if clip.label == label]
    seconds = [clip.seconds for clip in clips]
    median = float(np.median(seconds))
    return {
        "class": label,
        "clips": len(clips),
        "groups": len({clip.group for clip in clips}),
        "total s": round(sum(seconds), 1),
        "median s": round(median, 2 if median >= 0.1 else 4),
        "usual rate": Counter(clip.rate for clip in clips).most_common(1)[0][0],
        "bandwidth Hz": round(float(np.median([clip.bandwidth_hz for clip in clips]))),
        "clipped": sum(clip.clipped > _CLIPPED_FRACTION for clip in clips),
    }


def _separation(inside: Array, outside: Array) -> float:
    """Area under the ROC of one number as a classifier, whichever way round is better."""
    ordered = np.sort(outside)
    beaten = np.searchsorted(ordered, inside, "left") + np.searchsorted(ordered, inside, "right")
    area = float(beaten.mean()) / (2 * len(outside))
    return max(area, 1 - area)


def _shortcuts(manifest: Manifest, columns: Sequence[str]) -> Iterator[str]:
    for column in columns:
        name, unit, least_ratio = _SHORTCUTS[column]
        values, telling = manifest.column(column), []
        for label in manifest.classes[len(manifest.classes) == 2 :]:
            inside, outside = values[manifest.labels == label], values[manifest.labels != label]
            if not len(outside) or _separation(inside, outside) < _TELLING_AUC:
                continue
            own, others = np.median(inside), np.median(outside)
            if max(own, others) >= least_ratio * min(own, others):
                telling.append(
                    f"'{label}' (median {round(own, 1):g} {unit} against {round(others, 1):g})"
                )
        if telling:
            yield (
                f"{name} differs by class: it alone tells {', '.join(telling)} from the "
                "rest. A model can learn that in place of the sound."
            )


def _oddities(manifest: Manifest) -> Iterator[str]:
    if clipped := [clip.path for clip in manifest.clips if clip.clipped > _CLIPPED_FRACTION]:
        examples = listed(sorted(set(clipped))[:3])
        yield f"There is clipping in {counted(len(clipped), 'clip')}, such as {examples}."
    copies = Counter(clip.hash for clip in manifest.clips)
    if twins := [clip.path for clip in manifest.clips if copies[clip.hash] > 1]:
        yield (
            f"{len(twins)} clips repeat one another's audio, such as {twins[0]} and {twins[1]}. "
            "Identical audio is kept in one fold."
        )
    folds = defaultdict(set)
    for clip in manifest.clips:
        folds[clip.group].add(clip.fold)
    if cut := sorted(group for group, names in folds.items() if len(names) > 1):
        yield (
            f"The given folds divide {counted(len(cut), 'group')}, such as '{cut[0]}'. A group's "
            "clips are left out of training whenever another of them is tested."
        )
    yield from spelling_warnings(manifest.classes)
