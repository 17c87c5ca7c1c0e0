"""What the search finds in a batch, stored so that any threshold can be applied to it later."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from earmark.audio.clock import Clock, recorder_stamp
from earmark.audio.reader import Dropout
from earmark.audio.sources import as_sources
from earmark.detection.finder import Event
from earmark.errors import EarmarkError
from earmark.model.model import Model
from earmark.parallel import keeping_workers
from earmark.search import Began, Candidate, Ended, Finding, Search
from earmark.survey.batches import Listed, gone_from

_NO_SOUND = np.zeros(0, np.float32)

_GONE = Ended(None, 0.0, 0.0, [])._asdict() | {
    "problem": "it changed or went while the survey ran. Run it again.",
    "candidates": [],
}

type Stored = dict[str, Any]  # of one recording


@keeping_workers()
def search_batch(model: Model, folder: Path, members: Sequence[Listed], output: Path) -> None:
    """Write JSON, line by line."""
    gone = gone_from(folder, members)
    with output.open("w") as lines:
        print(json.dumps(gone), file=lines)
        for at, one in enumerate(members):
            found = _GONE if at in gone else _searched(Search(model), folder / one.path)
            print(json.dumps(found), file=lines)
    if not folder.is_dir():  # or a disk that went away would be remembered as damage
        raise EarmarkError(f"{folder}: it has gone. Put it back, and run again.")


def _searched(search: Search, file: Path) -> Stored:
    candidates, problems, ended = [], [], None
    for one in search.findings(as_sources([file])):
        match one:
            case Candidate(event):
                candidates.append((event.onset, event.offset, event.label, event.score))
            case Ended():
                ended = one
            case EarmarkError():
                problems.append(str(one).removeprefix(f"{file}: "))
    ended = ended or Ended(recorder_stamp(file), 0.0, 0.0, [])
    return ended._asdict() | {
        "start": ended.start and ended.start.isoformat(),
        "problem": " ".join(problems),
        "candidates": candidates,
    }


def stored_in(files: Mapping[str, str], places: Sequence[tuple[str, int]]) -> Iterator[Stored]:
    """One recording at a time. A place is a batch, and a position among its members."""
    offsets = {}
    for batch, file in files.items():
        with Path(file).open("rb") as lines:
            offsets[batch] = list(accumulate(map(len, lines)))
    for batch, line in places:
        with Path(files[batch]).open("rb") as lines:
            lines.seek(offsets[batch][line])
            yield json.loads(lines.readline())


def replayed(stored: Stored, model: Model, name: str) -> Iterator[Finding]:
    """What a search with `model` yields for the file `name`, even for one that it cannot open."""
    clock = Clock(stored["start"] and datetime.fromisoformat(stored["start"]))
    yield Began(name, name, Path(name), clock.start)
    for onset, offset, label, score in stored["candidates"]:
        time, margin = clock.at(onset), score - model.threshold(label)
        event = Event(onset, offset, label, score, _NO_SOUND, name, time, hearing=model.hearing)
        yield Candidate(event, margin)
        if margin >= 0:
            yield event
    dropouts = list(map(Dropout._make, stored["dropouts"]))
    yield Ended(clock.start, stored["seconds"], stored["usable_seconds"], dropouts)
    if stored["problem"]:
        yield EarmarkError(f"{name}: {stored['problem']}")
