"""The frame network, written once for training and for detection.

Arrays are (..., time, bands, channels). Two convolutions over time and frequency find the same
shapes at any pitch; one over all bands makes each frame a vector; residual ones over time give it
context. Every layer is causal, so a stream keeps only each layer's last few frames, and an output
describes the frame `DELAY` before it.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from earmark.arrays import Array
from earmark.features.bands import BANDS
from earmark.seeds import Random


class Layer(NamedTuple):
    frames: int = 1  # the kernel's size
    bands: int = 1
    frame_stride: int = 1
    band_stride: int = 1
    dilation: int = 1  # in time
    band_padding: int = 0  # on each side
    skip: int | None = None  # how many frames back a residual layer takes its input from

    @property
    def history(self) -> int:
        """Earlier frames that the first output needs."""
        return (self.frames - 1) * self.dilation + 1 - self.frame_stride


HOPS_A_FRAME = 2
_POOLED_BANDS = 8  # that the first two layers, between them, take to one
_RESIDUAL = (
    *(Layer(frames=3, dilation=reach, skip=reach) for reach in (1, 2, 4, 4)),
    Layer(frames=3, dilation=8, skip=0),  # the past costs no latency
)


def _hidden(second_stride: int) -> tuple[Layer, ...]:
    """A model's kernels tell its widths and this stride, so any of its sizes runs here."""
    stride = _POOLED_BANDS // second_stride
    return (
        Layer(4, 8, HOPS_A_FRAME, band_stride=stride, band_padding=(8 - stride) // 2),
        Layer(3, second_stride, band_stride=second_stride),
        Layer(bands=BANDS // _POOLED_BANDS),
        *_RESIDUAL,
    )


_NEW_STRIDE, _NEW_WIDTHS = 2, (16, 32, *[48] * (1 + len(_RESIDUAL)))  # of a model trained now
DELAY = 2 + sum(layer.skip or 0 for layer in _RESIDUAL)
MEMORY = sum(layer.history for layer in _hidden(1))  # an output hears no more earlier frames

# From a layer's number, the layer, its input and its kernel, to its output and its skipped input.
type Convolve = Callable[[int, Layer, Any, Any], tuple[Any, Any]]


def initial_weights(inputs: int, outputs: int, rng: Random) -> list[Array]:
    """A kernel (frames, bands, inputs, channels) and a bias for each layer, in turn."""
    weights = []
    layers = (*_hidden(_NEW_STRIDE), Layer())
    for layer, channels in zip(layers, (*_NEW_WIDTHS, outputs), strict=True):
        shape = (layer.frames, layer.bands, inputs, channels)
        spread = np.sqrt((2 if layer.skip is None else 0.3) / np.prod(shape[:-1]))
        weights += [rng.normal(0, spread, shape), np.zeros(channels)]
        inputs = channels
    weights[-2:] = weights[-2] / 10, weights[-1] - 2  # most frames hold no event
    return [array.astype(np.float32) for array in weights]


def forward(weights: Sequence[Any], activations: Any, convolve: Convolve, rectify: Any) -> Any:
    """Logits shaped (..., time / HOPS_A_FRAME, outputs), in the array library of the last two."""
    for number, layer in enumerate(_hidden(weights[2].shape[1])):
        found, skipped = convolve(number, layer, activations, weights[2 * number])
        found += weights[2 * number + 1]
        activations = rectify(found)
        if layer.skip is not None:
            activations += skipped
    return (activations @ weights[-2][0, 0] + weights[-1])[..., 0, :]


def _rectify(found: Array) -> Array:
    """In place, and against a row of zeros, since a scalar is several times slower."""
    rows = found.reshape(len(found), -1)
    np.maximum(rows, np.zeros(rows.shape[1], np.float32), out=rows)
    return found


class StreamingNetwork:
    """Runs the network on one stream, in numpy."""

    def __init__(self, weights: Sequence[Array]) -> None:
        self._weights = weights
        self._histories: dict[int, Array] = {}

    def __call__(self, activations: Array) -> Array:
        """From levels (steps, hops, BANDS, inputs) to logits (steps, frames, outputs)."""
        return np.asarray(forward(self._weights, activations, self._convolve, _rectify))

    def _convolve(
        self, number: int, layer: Layer, activations: Array, kernel: Array
    ) -> tuple[Array, Array]:
        steps, frames, bands, channels = activations.shape
        past, edge = layer.history, layer.band_padding
        padded = np.zeros((past + steps * frames, bands + 2 * edge, channels), np.float32)
        padded[:past] = self._histories.get(number, 0)
        padded[past:, edge : edge + bands] = activations.reshape(-1, bands, channels)
        self._histories[number] = padded[len(padded) - past :]

        row, band, value = padded.strides
        rows = frames // layer.frame_stride
        columns = (bands + 2 * edge - layer.bands) // layer.band_stride + 1
        patches = as_strided(
            padded,
            (steps * rows, columns, layer.frames, layer.bands * channels),
            (row * layer.frame_stride, band * layer.band_stride, row * layer.dilation, value),
        )
        # A product for each step, so that rounding is the same however many arrive at once.
        found = patches.reshape(steps, rows * columns, -1) @ kernel.reshape(-1, kernel.shape[-1])
        skipped = padded[past - (layer.skip or 0) :][: steps * frames]
        return found.reshape(steps, rows, columns, -1), skipped.reshape(steps, frames, -1, channels)
