"""A corpus's rows, and the groups that keep one recording's spans together."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from earmark.corpus.labels import UNSURE
from earmark.corpus.manifest import BLOCK_GROUP, FILE_GROUP

_MIN_GROUPS = 3  # one to test on, and two for training to check itself
_BLOCKS, _BLOCKS_PER_FILE = 10, 5


@dataclass(frozen=True)
class Entry:
    """A clip or an event as its corpus lists it. An empty group or fold means none was given."""

    file: Path
    path: str  # as shown to users: relative to the corpus's root
    label: str  # empty for a row that only names an annotated recording
    group: str = ""
    fold: str = ""
    start: float | None = None
    end: float | None = None
    where: str = ""  # the row, for messages
    annotated: bool = False  # every event of its file is listed
    point: float | None = None  # a label without a length, around which this span is unsure
    block: tuple[float, float] = (0.0, math.inf)  # the part of its file that its group covers
    verdict: str = ""  # on a detection, if that is how it got its label
    channel: int | None = None  # in which that detection was made, if not in the mix


def by_file(entries: Iterable[Entry]) -> dict[Path, list[Entry]]:
    files = defaultdict(list)
    for entry in entries:
        files[entry.file].append(entry)
    return files


def with_default_groups(entries: Sequence[Entry], folds: int | None = None) -> list[Entry]:
    """Spans of one file share a group, or a block of it if that leaves too few to split."""
    files = [
        [replace(entry, group=entry.group or FILE_GROUP + entry.path) for entry in own]
        if own[0].annotated or len(own) > 1
        else own
        for own in by_file(entries).values()
    ]
    grouped = [*own for own in files]
    if any(entry.fold for entry in entries) or _can_be_split(grouped, folds):
        return grouped
    count = max(_BLOCKS_PER_FILE, math.ceil(max(_BLOCKS, folds or 0) / len(files)))
    return [
        entry
        for own in files
        for entry in (
            _in_blocks(own, count) if all(one.group.startswith(FILE_GROUP) for one in own) else own
        )
    ]


def _can_be_split(entries: Sequence[Entry], folds: int | None) -> bool:
    """Whether there are groups enough, and most classes lie in more than one."""
    by_class = defaultdict(set)
    for entry in entries:
        by_class[entry.label].add(entry.group or entry.path)
    counts = [len(groups) for label, groups in by_class.items() if label not in ("", UNSURE)]
    spread = sum(count > 1 for count in counts)
    enough = len(set().union(*by_class.values())) >= max(_MIN_GROUPS, folds or 0)
    return enough and (2 * spread > len(counts) or spread >= _MIN_GROUPS)


def _in_blocks(entries: Sequence[Entry], count: int) -> list[Entry]:
    """Cut one file into runs of about equally many spans, only ever between spans."""
    spans = sorted((one for one in entries if one.label), key=lambda one: one.start or 0)
    cuts, blocks, reached = [0.0], [], 0.0
    for index, entry in enumerate(spans):
        if index * count >= len(cuts) * len(spans) and (entry.start or 0) >= reached:
            cuts.append((reached + (entry.start or 0)) / 2)
        reached = max(reached, entry.end or math.inf)
        blocks.append(len(cuts) - 1)
    if len(cuts) == 1:
        return list(entries)
    cuts.append(math.inf)
    return [
        replace(one, group=f"{BLOCK_GROUP}{one.path}:{at + 1}", block=(cuts[at], cuts[at + 1]))
        for one, at in zip(spans, blocks, strict=True)
    ]
