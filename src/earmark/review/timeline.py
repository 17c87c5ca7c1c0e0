"""Events drawn over a recording's spectrogram."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.reader import Dropout
from earmark.detection.finder import Event
from earmark.drawing.glyphs import make_legible
from earmark.drawing.plotting import COLOURS, draw_spectrogram, new_figure, styled
from earmark.features.spectra import magnitudes
from earmark.messages import counted

_FRAME = 512
_MAX_COLUMNS = 2048


class Timeline:
    """The spectrogram of a passing stream. Columns merge as it grows, so memory stays flat."""

    def __init__(self, title: str, rate: int = SAMPLE_RATE) -> None:
        self.events: list[Event] = []
        self._title, self._rate = title, rate
        self._rest: Signal = np.zeros(0, np.float32)
        self._columns: list[Array] = []
        self._frames = 0
        self._frames_per_column = 1

    def add(self, signal: Signal) -> None:
        joined = np.concatenate([self._rest, signal])
        whole = len(joined) - len(joined) % _FRAME
        self._rest = joined[whole:]
        for spectrum in magnitudes(joined, _FRAME, _FRAME) if whole else ():
            self._add_column(spectrum)

    def _add_column(self, spectrum: Array) -> None:
        if self._frames % self._frames_per_column:
            np.maximum(self._columns[-1], spectrum, out=self._columns[-1])
        else:
            if len(self._columns) == _MAX_COLUMNS:
                self._columns = list(np.maximum(self._columns[::2], self._columns[1::2]))
                self._frames_per_column *= 2
            self._columns.append(spectrum)
        self._frames += 1

    @styled()
    def save(self, file: BinaryIO, dropouts: Sequence[Dropout]) -> None:
        """Write a PNG, in which the dropouts are hatched."""
        if not self._columns:
            self.add(np.zeros(_FRAME, np.float32))
        events = self.events
        labels = sorted({event.label for event in events})
        figure = new_figure(12, 3.6 + 0.25 * len(labels))
        lanes, picture = figure.subplots(
            2, sharex=True, height_ratios=[0.25 * max(1, len(labels)), 2.6]
        )
        seconds = self._frames * _FRAME / self._rate
        draw_spectrogram(picture, np.array(self._columns), seconds, rate=self._rate)
        for lane, label in enumerate(labels):
            spans = [(one.onset, one.offset - one.onset) for one in events if one.label == label]
            lanes.broken_barh(spans, (lane - 0.35, 0.7), color=COLOURS[lane % len(COLOURS)])
        lanes.set_yticks(range(len(labels)), labels)
        lanes.set_title(f"{self._title}: {counted(len(events), 'event')}")
        gaps = [(dropout.start, dropout.end - dropout.start) for dropout in dropouts]
        lanes.broken_barh(
            gaps, (-0.5, max(1, len(labels))), facecolor="none", edgecolor="grey", hatch="//"
        )
        make_legible(figure)
        figure.savefig(file, format="png")
