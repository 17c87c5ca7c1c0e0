"""An event roll: true events and detections, in a lane a class, above the spectrogram."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.features.stft import magnitudes
from earmark.plotting import BAD, GOOD, draw_spectrogram, new_figure
from earmark.report.evaluation_audio import Span

_EVENTS_SHOWN = 16
_SHORTEST, _LONGEST = 2.0, 20.0  # seconds
_LOOKS: dict[str, dict[str, Any]] = {
    "True event": {"facecolor": "#555555"},
    "Missed": {"facecolor": "white", "edgecolor": BAD, "hatch": "////"},
    "Detection": {"facecolor": GOOD},
    "False alarm": {"facecolor": BAD},
}


def busiest(rows: pd.DataFrame) -> Span | None:
    """The span in which most true events begin. It ignores detections, to favour no system."""
    events = rows[rows["events"]].sort_values(["trial", "onset"])
    if events.empty:
        return None
    gap = np.nan_to_num(events.groupby("trial")["onset"].diff().median(), nan=_LONGEST)
    seconds = float(np.clip(_EVENTS_SHOWN * gap, _SHORTEST, _LONGEST))
    following = events.groupby("trial")["onset"].transform(
        lambda onsets: onsets.searchsorted(onsets + 0.9 * seconds) - np.arange(len(onsets))
    )
    first = events.loc[following.idxmax()]
    start = max(0.0, first["onset"] - 0.03 * seconds)
    return Span(int(first["trial"]), start, start + seconds)


def draw(rows: pd.DataFrame, span: Span, signal: Signal, title: str) -> Figure:
    """Each class has a lane, with the truth in its upper half."""
    rows = rows[(rows["trial"] == span.trial) & (rows["offset"] > span.start)]
    rows = rows[(rows["onset"] < span.end) & (rows["events"] | rows["detections"])]
    labels = sorted(set(rows["label"]))
    kinds = np.select(
        [rows["events_found"], rows["events"], ~rows["false_alarms"]],
        list(_LOOKS)[:3],
        "False alarm",
    )
    figure = new_figure(7.6, 3.0 + 0.28 * len(labels))
    lanes, picture = figure.subplots(2, sharex=True, height_ratios=[0.28 * len(labels), 1.4])
    for (kind, label), own in rows.groupby([kinds, "label"]):
        top = labels.index(label) + (-0.38 if own["events"].any() else 0.02)
        bars = list(zip(own["onset"], own["offset"] - own["onset"], strict=True))
        lanes.broken_barh(bars, (top, 0.36), linewidth=0.6, **{"edgecolor": "white"} | _LOOKS[kind])
    lanes.set_yticks(range(len(labels)), [label[:24] for label in labels])
    lanes.set(ylim=(len(labels) - 0.5, -0.5), title=f"{title}: {rows['recording'].iloc[0][-50:]}")
    lanes.hlines(np.arange(1, len(labels)) - 0.5, span.start, span.end, "#E4E4E4", linewidth=0.6)
    lanes.tick_params(length=0)
    seconds = len(signal) / SAMPLE_RATE
    draw_spectrogram(
        picture, magnitudes(signal, 512, max(32, len(signal) // 900)), seconds, span.start
    )
    picture.set_xlim(span.start, span.start + seconds)
    key = [Patch(label=kind, **look) for kind, look in _LOOKS.items()]
    figure.legend(handles=key, loc="outside right center")
    return figure
