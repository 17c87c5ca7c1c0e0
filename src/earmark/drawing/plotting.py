"""One look for every figure: Okabe and Ito's colours, with markers and dashes to back them up."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from earmark.arrays import SAMPLE_RATE, Array

type Drawn = tuple[str, str, Figure]  # a file name, a caption and the figure

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#888888")
GOOD, BAD = COLOURS[:2]  # wherever a colour judges: the more blue, the better
MAX_LINES = 6  # more cannot be told apart
_MARKERS = "osD^vPX*"
SPECTROGRAM_RANGE_DB = 70

_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.titlesize": 11,
    "font.size": 9,
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "savefig.dpi": 130,
    "text.parse_math": False,  # a $ in a label is text
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save figures within this, which leaves a caller's own matplotlib settings alone."""
    with matplotlib.rc_context(_STYLE):
        yield


def new_figure(width: float = 7.0, height: float = 3.8) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def settle_layout(figure: Figure) -> None:
    """Until its layout engine is gone, every save of a figure draws it twice."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)


def line_style(index: int, markers: bool = True, joined: bool = True) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": "-" if joined else "",
        "marker": _MARKERS[index % len(_MARKERS)] if markers else None,
    }


def new_panels(
    count: int, across: int, width: float, height: float, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` axes, in even rows of at most `across`. `height` is of a row."""
    rows = -(-count // across)
    figure = new_figure(width, 0.5 + rows * height)
    panels = list(figure.subplots(rows, -(-count // rows), squeeze=False, **sharing).flat)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def few_enough[Item](ranked: Sequence[Item]) -> list[Item]:
    """As many as make a legible plot: the first, the last, and others evenly between."""
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), MAX_LINES))
    return [ranked[round(place)] for place in places]


def side_legend(figure: Figure, axes: Axes, title: str | None = None) -> None:
    # Named outright, since matplotlib would hide a label that starts with an underscore.
    lines = [line for line in axes.get_lines() if not str(line.get_label()).startswith("_child")]
    labels = [str(line.get_label()) for line in lines]
    figure.legend(lines, labels, loc="outside right center", title=title, alignment="left")


def shade_grid(
    axes: Axes, values: Array, rows: list[str], columns: list[str], digits: int, **shading: Any
) -> Any:
    """A heat map with each value's size written in its cell, while those stay legible."""
    mesh: Any = axes.pcolormesh(np.ma.masked_invalid(values), ec="white", lw=0.5, **shading)
    size = 9 if len(columns) <= 12 else max(3.5, 130 / len(columns))
    axes.set_xticks(
        np.arange(len(columns)) + 0.5,
        columns,
        rotation=35,
        ha="right",
        rotation_mode="anchor",
        size=size,
    )
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows, size=size)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(values) if len(columns) <= 12 else ():
        if np.isfinite(value):
            ink = "white" if np.mean(mesh.to_rgba(value)[:3]) < 0.55 else "black"
            text = f"{abs(value):.{digits}f}"
            axes.text(
                column + 0.5,
                row + 0.5,
                text,
                ha="center",
                va="center",
                color=ink,
                size=8,
                in_layout=False,
            )
    return mesh


def draw_spectrogram(
    axes: Axes, spectra: Array, seconds: float, start: float = 0, rate: int = SAMPLE_RATE
) -> AxesImage:
    """`spectra` is magnitudes shaped (frames, bins); 0 dB is the strongest."""
    decibels = 20 * np.log10(spectra.T / (spectra.max() or 1.0) + 1e-9)
    extent = (start, start + seconds, 0, rate / 2000)
    axes.set(xlabel="Time (s)", ylabel="Frequency (kHz)")
    return axes.imshow(
        decibels,
        origin="lower",
        aspect="auto",
        extent=extent,
        cmap="magma",
        vmin=-SPECTROGRAM_RANGE_DB,
        vmax=0,
    )
