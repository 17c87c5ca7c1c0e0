"""Which clips or events a corpus holds, found without decoding any."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from earmark.audio.discovery import is_audio, visible_files
from earmark.corpus.columns import read_rows
from earmark.corpus.entries import Entry, by_file
from earmark.corpus.label_files import beside, holds_labels, label_files, read_labels
from earmark.corpus.labels import UNNAMED, UNSURE, composed
from earmark.corpus.lists import Row, no_rows
from earmark.corpus.verdicts import holds_verdicts, read_verdicts
from earmark.errors import EarmarkError, raise_all, unknown

MAX_CLASSES = 100
OTHER_LABELS = "*"
_POINT_SECONDS = 0.25  # left out on each side of a label that has no length
_KINDS = "Name a folder of class folders, a folder of recordings with label files, or a CSV."


@dataclass(frozen=True)
class CorpusSource:
    """Class folders, recordings with label files, or a list; and how to read them."""

    path: str
    root: str | None = None
    columns: dict[str, str | None] = field(default_factory=dict)
    labels: dict[str, str | None] = field(default_factory=dict)
    group_pattern: str | None = None
    annotated: bool | None = None  # None: only if label files lie with the audio
    exclude: list[str] = field(default_factory=list)  # shell patterns for paths

    def entries(self) -> list[Entry]:
        path = Path(self.path)
        if not path.exists():
            raise EarmarkError(f"{path}: no such corpus. {_KINDS}")
        listed = path.is_file() and not is_audio(path)
        entries = self._from_list(path) if listed else self._from_audio(path)
        entries = self._relabel(_named(self._kept(entries)))
        if not entries:
            raise EarmarkError(f"{path}: it holds no labelled audio. {_KINDS}")
        if (count := len(classes_of(entries))) > MAX_CLASSES:
            raise EarmarkError(
                f"{path}: it has {count} classes, and the limit is {MAX_CLASSES}. "
                "`labels` in the config merges classes."
            )
        entries = self._group(entries) if self.group_pattern else entries
        return _agreeing(entries) if entries[0].annotated else entries

    def _from_list(self, path: Path) -> list[Entry]:
        if holds_verdicts(path):  # never annotated, since most of the audio was not reviewed
            return read_verdicts([path])
        root, annotated = Path(self.root) if self.root else path.parent, bool(self.annotated)
        entries, problems = [], []
        for row in read_rows(path, ["path", "label"], self.columns):
            try:
                file = row.path(root, row.cells["path"])
                entries.append(_entry(row, file, row.cells["path"].replace("\\", "/"), annotated))
            except EarmarkError as error:
                problems.append(str(error))
        if any(entry.fold for entry in entries):
            problems += [
                f"{entry.where}: the fold is empty, though other rows have one. Fill it in."
                for entry in entries
                if not entry.fold
            ]
        raise_all(problems)
        if not entries:
            raise no_rows(path)
        return entries

    def _from_audio(self, path: Path) -> list[Entry]:
        folder = path if path.is_dir() else path.parent
        files = list(visible_files(folder)) if path.is_dir() else sorted(folder.glob("[!.]*"))
        recordings = [file for file in files if is_audio(file)] if path.is_dir() else [path]
        in_classes = len({_parts(file, folder)[0] for file in recordings}) > 1 and all(
            len(_parts(file, folder)) > 1 for file in recordings
        )
        found = label_files(recordings, files)
        if not any(found.values()) and (self.annotated or not in_classes):
            found = label_files(recordings, beside(folder, recordings))
        annotated = self.annotated
        if annotated is None:
            # Class folders may hold transcripts, or the odd label file left from cutting clips.
            named = [own for own in found.values() if own]
            annotated = (not in_classes or 2 * len(named) > len(found)) and any(
                holds_labels(file, self.columns) for own in named for file in own
            )
        if annotated or (self.annotated is None and not in_classes and any(found.values())):
            return self._from_label_files(folder, found)
        if path.is_file():
            raise EarmarkError(f"{path}: it is one recording, with no label file. {_KINDS}")
        return _from_class_folders(folder, recordings)

    def _from_label_files(self, folder: Path, found: dict[Path, list[Path]]) -> list[Entry]:
        entries, problems = [], []
        for recording, files in found.items():
            shown = _printable("/".join(_parts(recording, folder)))
            try:
                rows = _rows_about(
                    recording, read_labels(self._only(recording, files), self.columns)
                )
                events = [_entry(row, recording, shown, True) for row in rows]
                entries += events or [Entry(recording, shown, "", annotated=True)]
            except EarmarkError as error:
                problems.append(str(error))
        raise_all(problems)
        return entries

    def _only(self, recording: Path, files: list[Path]) -> Path:
        if len(files) > 1:
            files = [file for file in files if holds_labels(file, self.columns)] or files[:1]
        if not files:
            raise EarmarkError(
                f"{recording}: it has no label file. Add {recording.stem}.txt, empty if the "
                "recording holds no events, or move the recording away."
            )
        if len(files) > 1:
            raise EarmarkError(
                f"{recording}: {' and '.join(map(str, files))} both label it. Keep one."
            )
        return files[0]

    def _kept(self, entries: list[Entry]) -> list[Entry]:
        for pattern in self.exclude:
            kept = [entry for entry in entries if not fnmatchcase(entry.path, pattern)]
            if len(kept) == len(entries):
                raise EarmarkError(
                    f"{self.path}: `exclude`: '{pattern}' matches no path. Correct it."
                )
            entries = kept
        return entries

    def _relabel(self, entries: list[Entry]) -> list[Entry]:
        mapping = {composed(old): new for old, new in self.labels.items()}
        present = {entry.label for entry in entries}
        absent = sorted(mapping.keys() - present - {OTHER_LABELS})
        raise_all([f"{self.path}: `labels`: {unknown('label', old, present)}" for old in absent])
        mapping = {"": "", UNSURE: UNSURE} | mapping
        renamed = (
            (entry, mapping.get(entry.label, mapping.get(OTHER_LABELS, entry.label)) or "")
            for entry in entries
        )
        # An annotated recording stays when its events are dropped: they become background.
        return [
            entry if new == entry.label else replace(entry, label=new)
            for entry, new in renamed
            if entry.annotated or new not in ("", UNSURE)
        ]

    def _group(self, entries: list[Entry]) -> list[Entry]:
        try:
            pattern = re.compile(self.group_pattern or "")
        except re.error as error:
            raise EarmarkError(
                f"the group pattern '{self.group_pattern}' is not a regular expression: {error}."
            ) from None
        grouped, problems = [], []
        for entry in entries:
            if match := pattern.search(entry.file.name):
                group = "/".join(match.groups("")) or match[0]
                grouped.append(replace(entry, group=entry.group or group))
            else:
                problems.append(
                    f"{entry.file}: the group pattern '{pattern.pattern}' does not match this "
                    "name. Widen the pattern or rename the file."
                )
        raise_all(list(dict.fromkeys(problems)))
        return grouped


def classes_of(entries: Iterable[Entry]) -> list[str]:
    return sorted({entry.label for entry in entries} - {"", UNSURE})


def passed_over(source: CorpusSource, entries: Iterable[Entry]) -> Iterator[Path]:
    """Files in a corpus's folder that are neither audio nor its labels."""
    if Path(source.path).is_dir():
        files = list(visible_files(Path(source.path)))
        labelled = list({entry.file for entry in entries if entry.annotated})
        used = {file for own in label_files(labelled, files).values() for file in own}
        yield from (file for file in files if file not in used and not is_audio(file))


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _parts(file: Path, folder: Path) -> tuple[str, ...]:
    return file.parts[len(folder.parts) :]


def _stem(written: str) -> str:
    return Path(written.replace("\\", "/")).stem


def _rows_about(recording: Path, rows: list[Row]) -> list[Row]:
    """A label file may list other recordings too."""
    if len({row.cells["path"] for row in rows} - {""}) < 2:
        return rows
    if own := [row for row in rows if _stem(row.cells["path"]) == recording.stem]:
        return own
    raise EarmarkError(f"{rows[0].where}: it lists several recordings, but not {recording.name}.")


def _entry(row: Row, file: Path, shown: str, annotated: bool) -> Entry:
    cells = row.cells
    start, end = row.seconds("start"), row.seconds("end")
    if not (cells["label"] or annotated):
        raise EarmarkError(
            f"{row.where}: the label is empty. Fill it in or delete the row; or, if the list names "
            "every event of its recordings, mark it as annotated."
        )
    label, group = composed(cells["label"]), composed(cells["group"])
    if point := annotated and start is not None and start == end:
        # Something is there, so it is no background, but its length is unknown.
        label, start, end = UNSURE, max(0, (end or 0) - _POINT_SECONDS), (end or 0) + _POINT_SECONDS
    if end is not None and end <= (start or 0):
        raise EarmarkError(f"{row.where}: end ({end:g} s) is not after start. Correct the times.")
    if annotated and (start is None) != (end is None):
        raise EarmarkError(f"{row.where}: an event needs both a start and an end. Add the other.")
    fold = re.sub(r"^0*(\d+)([.,]0*)?$", r"\1", cells["fold"])
    return Entry(file, shown, label, group, fold, start, end, row.where, annotated, point)


def _named(entries: list[Entry]) -> list[Entry]:
    """Regions without names are one class, but only where no other has a name."""
    nameless = [entry for entry in entries if entry.end is not None and not entry.label]
    if not nameless:
        return entries
    if classes_of(entries):
        raise_all(
            [f"{one.where}: the label is empty. Name the event, or write ?." for one in nameless]
        )
    return [replace(one, label=one.label or UNNAMED) if one.end else one for one in entries]


def _agreeing(entries: list[Entry]) -> list[Entry]:
    """One group and fold a recording, and each event once: Raven lists it for every view."""
    settled = {}
    for file, own in by_file(entries).items():
        given = {}
        for column in ("group", "fold"):
            given[column], *others = sorted({getattr(one, column) for one in own} - {""}) or [""]
            if others:
                raise EarmarkError(
                    f"{file}: its rows name the {column}s '{given[column]}' and '{others[0]}'. "
                    f"An annotated recording has one {column}."
                )
        for one in own:
            agreed = replace(one, group=given["group"], fold=given["fold"])
            settled[file, one.label, one.start, one.end] = agreed
    return list(settled.values())


def _from_class_folders(folder: Path, recordings: list[Path]) -> list[Entry]:
    entries, loose = [], []
    for file in recordings:
        parts = _parts(file, folder)
        if len(parts) == 1:
            loose.append(f"{file}: it is in no class folder. Move it into one, or out of {folder}.")
        entries.append(Entry(file, _printable("/".join(parts)), composed(_printable(parts[0]))))
    if len(loose) == len(entries):
        label = composed(_printable(folder.resolve().name))
        return [replace(entry, label=label) for entry in entries]
    raise_all(loose)
    return entries
