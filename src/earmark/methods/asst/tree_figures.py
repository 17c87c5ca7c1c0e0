"""What a tree of filtered SVMs has learned: Ng et al.'s Figs. 1, 2 and 4."""

import textwrap
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from earmark.arrays import SAMPLE_RATE, Array
from earmark.drawing.plotting import COLOURS, Drawn, draw_spectrogram, new_figure
from earmark.methods.asst.tree import Asst

_MAX_FILTERS = 9


def figures(system: Asst, signal: Array, label: str) -> Iterator[Drawn]:
    """`signal` is a clip of the class `label`."""
    if system.structure == "tree":
        yield "tree", "The learned tree", _tree(system)
    if system.adaptive:
        yield "filters", "Each node's filter", _node_filters(system)
        caption = "A spectrogram before and after filtering"
        yield "spectrogram", caption, _filtered_spectrogram(system, signal, label)


def _node_title(system: Asst, node: int) -> str:
    sides = (", ".join(system.classes_[system.sides_[node] == sign]) for sign in (1, -1))
    first, second = (textwrap.shorten(side, 30, placeholder=" …") for side in sides)
    return f"Node {node + 1}: {first}\nagainst {second}"


def _node_filters(system: Asst) -> Figure:
    count = min(len(system.filters_), _MAX_FILTERS)
    rows = -(-count // 3)
    figure = new_figure(8.0, 0.7 + 2.0 * rows)
    kilohertz = np.linspace(0, SAMPLE_RATE / 2000, system.filters_.shape[1])
    for node in range(count):
        axes = figure.add_subplot(rows, min(count, 3), node + 1)
        axes.plot(kilohertz, 100 * system.filters_[node], color=COLOURS[0], linewidth=1)
        axes.set(xlabel="Frequency (kHz)", ylabel="Weight (%)", ylim=(0, None))
        axes.set_title(_node_title(system, node), size=8)
    return figure


def _filtered_spectrogram(system: Asst, signal: Array, label: str) -> Figure:
    """One clip before and after the filter of the last node that its class reaches."""
    spectra = system.extract(signal)
    node = np.flatnonzero(system.sides_[:, system.classes_.tolist().index(label)])[-1]
    figure = new_figure(7.6, 3.0)
    before, after = figure.subplots(1, 2, sharey=True)
    draw_spectrogram(before, spectra, len(signal) / SAMPLE_RATE)
    image = draw_spectrogram(after, spectra * system.filters_[node], len(signal) / SAMPLE_RATE)
    before.set_title(f"A clip of {label}")
    after.set(title=f"After the filter of node {node + 1}", ylabel="")
    figure.colorbar(image, label="Level (dB)")
    return figure


def _tree(system: Asst) -> Figure:
    """The root on the left, and the classes down the right."""
    figure = new_figure(7.0, 1.2 + 0.3 * len(system.classes_))
    axes = figure.subplots()
    leaves: list[str] = []

    def place(members: Array) -> tuple[float, float]:
        if members.sum() == 1:
            leaves.append(system.classes_[members.argmax()])
            return 0, len(leaves) - 1
        node = int(((system.sides_ != 0) == members).all(axis=1).argmax())
        (x1, y1), (x2, y2) = (place(system.sides_[node] == sign) for sign in (1, -1))
        x, y = min(x1, x2) - 1, (y1 + y2) / 2
        axes.plot([x1, x, x, x2], [y1, y1, y2, y2], color=COLOURS[0])
        badge = {"boxstyle": "circle", "facecolor": "white", "edgecolor": COLOURS[0]}
        axes.text(x, y, str(node + 1), ha="center", va="center", bbox=badge)
        return x, y

    place(np.ones(len(system.classes_), bool))
    axes.set_yticks(range(len(leaves)), leaves)
    axes.set(xticks=[], ylim=(len(leaves) - 0.5, -0.5), title="The tree of the first fold or draw")
    axes.tick_params(left=False, labelleft=False, labelright=True)
    axes.spines[:].set_visible(False)
    return figure
