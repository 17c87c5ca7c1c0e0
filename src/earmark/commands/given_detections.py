"""Any detector's output, read from a table, as the findings that a search would give."""

import filecmp
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import partial
from pathlib import Path

import numpy as np

from earmark.audio.hearing import SPEECH_BAND
from earmark.audio.sources import Source, cores_for
from earmark.corpus.annotations import OVERRUN_SECONDS
from earmark.corpus.columns import read_table
from earmark.corpus.label_files import in_own_times
from earmark.corpus.labels import UNNAMED, composed
from earmark.corpus.lists import Row
from earmark.detection.finder import Event
from earmark.errors import EarmarkError
from earmark.search import Began, Ended, Finding, merged

_SUFFIXES = (".csv", ".tsv", ".txt")


def is_table(detector: object) -> bool:
    return isinstance(detector, str | os.PathLike) and Path(detector).suffix.lower() in _SUFFIXES


class GivenDetections:
    """`recordings` has each file of the corpus, and its path as the corpus shows it. Rows without
    a label are of the corpus's class, if `classes` is just one.
    """

    def __init__(
        self,
        path: Path,
        recordings: Mapping[Path, str],
        classes: Set[str],
        threshold: float | None,
        merge_gap: float | None,
    ) -> None:
        self._path, self._merge_gap = path, merge_gap
        table = read_table(path, {})
        if threshold is not None and table.rows and not table.scored:
            raise EarmarkError(f"{path}: it has no scores. Add a `score` column, or no threshold.")
        by_name = defaultdict(list)
        for row in table.rows:
            by_name[row.cells["path"].replace("\\", "/")].append(row)
        files = self._files_named(by_name, recordings)
        self.strays = sorted(by_name.keys() - files.keys())  # recordings that the corpus lacks
        if self.strays and not files:
            raise EarmarkError(
                f"{path}: the corpus has none of its recordings, such as {self.strays[0]}. "
                f"Give the paths of its own files, as in {min(recordings).absolute()}."
            )
        rows: dict[Path, list[Row]] = defaultdict(list)
        for name, file in files.items():
            rows[file] += by_name[name]
        if table.may_run_on and len(rows) > 1:
            rows = in_own_times(rows)
        unnamed, scored = min(classes) if len(classes) == 1 else UNNAMED, threshold is not None
        events = {
            file: [_event(row, unnamed, scored) for row in own if _is_timed(row)]
            for file, own in rows.items()
        }
        self.labels = {one.label for own in events.values() for one in own}
        self._events = {
            file: [one for one in own if threshold is None or one.score >= threshold]
            for file, own in events.items()
        }

    def findings(self, sources: list[Source], channel: int | None) -> Iterator[Finding]:
        """The audio is read for its length and its damage, as in a search."""
        with cores_for(sources) as (cores, batch):
            jobs = ((source, source) for source in sources)
            for source, read in cores.map(partial(_read_through, channel), jobs, batch):
                for one in read:
                    yield from self._found(source, one) if isinstance(one, Ended) else [one]

    def _found(self, source: Source, ended: Ended) -> list[Finding]:
        events = self._events.get(Path(source.name), ())
        last = max((event.onset for event in events), default=0)
        if last > ended.seconds + OVERRUN_SECONDS and not ended.dropouts:
            raise EarmarkError(
                f"{self._path}: a detection begins at {last:g} s in {source.name}, which "
                f"lasts {ended.seconds:.2f} s. Give seconds from each recording's start."
            )
        began = Began(source.name, source.title, source.file, None)
        return [began, *merged(events, self._merge_gap), ended]

    def _files_named(self, names: Iterable[str], recordings: Mapping[Path, str]) -> dict[str, Path]:
        """A name that leads to a file is that file, or its copy. Others go by how they end."""
        resolved, by_name = {file.resolve(): file for file in recordings}, defaultdict(list)
        for file in recordings:
            by_name[file.name].append(file)
        files: dict[str, Path] = {}
        guessed: dict[Path, str] = {}
        for name in names:
            places = [one.resolve() for one in (self._path.parent / name, Path(name))]
            if existing := [place for place in places if place.is_file()]:
                fitting = {resolved[place] for place in existing if place in resolved} or {
                    file
                    for file in by_name[Path(name).name]
                    if any(filecmp.cmp(file, place, shallow=False) for place in existing)
                }
            else:
                fitting = {
                    file
                    for file in (by_name[Path(name).name] if name else recordings)
                    if _ends_with(file.absolute(), name) or _ends_with(name, recordings[file])
                }
            if len(fitting) > 1:
                first, second, *_ = sorted(fitting)
                which = f"with the path '{name}'" if name else "without a path"
                raise EarmarkError(
                    f"{self._path}: a row {which} may belong to {first} or to {second}. "
                    "Give each row its recording's full path, in a column `path`."
                )
            for file in fitting:
                files[name] = file
                if not existing and guessed.setdefault(file, name) != name:
                    raise EarmarkError(
                        f"{self._path}: '{guessed[file]}' and '{name}' may each be {file}. "
                        "Give each row its recording's full path."
                    )
        return files


def _read_through(channel: int | None, source: Source) -> list[Ended | EarmarkError]:
    found: list[Ended | EarmarkError] = []
    for one in source.read(SPEECH_BAND, channel):
        if isinstance(one, EarmarkError):
            found.append(one)
        else:
            deque(one, maxlen=0)
            found.append(Ended(None, one.seconds, one.usable_seconds, one.dropouts))
    return found


def _ends_with(path: Path | str, ending: str) -> bool:
    parts = Path(ending).parts
    return not parts or Path(path).parts[-len(parts) :] == parts


def _is_timed(row: Row) -> bool:
    return bool(row.cells["start"] or row.cells["end"])


def _event(row: Row, unnamed: str, needs_score: bool) -> Event:
    onset, offset = row.seconds("start"), row.seconds("end")
    if onset is None or offset is None or offset < onset:
        raise EarmarkError(f"{row.where}: a detection needs an onset, then an offset. Correct it.")
    try:
        score = float(row.cells.get("score", "").replace(",", ".") or ("" if needs_score else 1))
    except ValueError:
        score = np.nan
    if not np.isfinite(score):
        raise EarmarkError(f"{row.where}: '{row.cells['score']}' is no score. Write a number.")
    label = composed(row.cells["label"]) or unnamed
    return Event(onset, offset, label, score, np.zeros(0, np.float32))
