"""Gradient descent on the frame network. Only this module imports JAX."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from earmark.arrays import Array
from earmark.detection.network.architecture import DELAY, Layer, forward
from earmark.parallel import usable_cores

_LEARNING_RATE = 8e-3
_WEIGHT_DECAY = 0.05
_WARM_UP_FRACTION = 0.05

# JAX's sums depend on how many threads share them, and a model must not depend on the core count.
os.environ.setdefault("PJRT_NPROC", "2")


def convolve(number: int, layer: Layer, inputs: Any, kernel: Any) -> tuple[Any, Any]:
    """As matrix products, whose gradients take half the time of XLA's convolutions'."""
    crops, frames, _, _ = inputs.shape
    edge, channels = layer.band_padding, kernel.shape[-1]
    padded = jnp.pad(inputs, ((0, 0), (layer.history, 0), (edge, edge), (0, 0)))
    skipped = padded[:, layer.history - (layer.skip or 0) :][:, :frames]
    if number == 0:  # its input has no gradient, so patches cost little
        blocks = padded.reshape(*padded.shape[:2], -1, layer.band_stride * inputs.shape[-1])
        reach = layer.bands // layer.band_stride
        columns, rows = blocks.shape[2] - reach + 1, frames // layer.frame_stride
        patches = [
            blocks[:, frame :: layer.frame_stride][:, :rows, band : band + columns]
            for frame in range(layer.frames)
            for band in range(reach)
        ]
        return jnp.concatenate(patches, axis=-1) @ kernel.reshape(-1, channels), skipped
    taps = kernel.reshape(layer.frames, -1, channels).swapaxes(0, 1)
    products = padded.reshape(-1, len(taps)) @ taps.reshape(len(taps), -1)
    products = products.reshape(crops, layer.history + frames, -1, layer.frames, channels)
    shifted = (
        products[:, tap * layer.dilation :][:, :frames, :, tap] for tap in range(layer.frames)
    )
    return sum(shifted), skipped


def _loss(weights: Any, inputs: Any, targets: Any, loss_weights: Any) -> Any:
    logits = forward(weights, inputs, convolve, lambda found: jnp.maximum(found, 0))[:, DELAY:]
    losses = optax.sigmoid_binary_cross_entropy(logits, targets[:, :-DELAY])
    return (losses * loss_weights[:, :-DELAY]).mean()


def _hidden_kernels(weights: Any) -> list[Any]:
    as_matrix = optax.contrib.MuonDimensionNumbers((0, 1, 2), 3)
    return [None if at % 2 or at == len(weights) - 2 else as_matrix for at in range(len(weights))]


# Muon needs far fewer steps than Adam. It moves the hidden kernels, and Adam the rest.
_OPTIMISER = optax.contrib.muon(
    learning_rate=1.0,
    beta=0.9,
    adam_b2=0.99,
    consistent_rms=0.2,
    weight_decay=_WEIGHT_DECAY,
    adam_weight_decay=_WEIGHT_DECAY,
    muon_weight_dimension_numbers=_hidden_kernels,
)
_gradient = jax.jit(jax.grad(_loss))


@jax.jit
def _step(weights: Any, state: Any, rate: Any, halves: Any) -> tuple[Any, Any]:
    gradient = [(first + second) / 2 for first, second in zip(*halves, strict=True)]
    changes, state = _OPTIMISER.update(gradient, state, weights)
    return [old + rate * change for old, change in zip(weights, changes, strict=True)], state


def fit(
    weights: list[Array], batches: Iterable[tuple[Array, Array, Array]], steps: int, pace: float
) -> list[Array]:
    """With cosine decay. A batch is levels, the targets, and how much each counts."""
    progress = (np.arange(steps) + 0.5) / steps
    schedule = np.minimum(progress / _WARM_UP_FRACTION, np.cos(np.pi / 2 * progress) ** 2)
    rates = (pace * _LEARNING_RATE * schedule).astype(np.float32)
    weights = jax.device_put(weights, jax.devices("cpu")[0])
    state = jax.jit(_OPTIMISER.init)(weights)

    def gradient(half: Sequence[Array]) -> list[Array]:
        return [np.asarray(array) for array in _gradient(weights, *half)]

    # Always two halves, on one core or two, so that the sums are the same.
    with ThreadPoolExecutor(min(2, usable_cores())) as pool:
        for rate, batch in zip(rates, batches, strict=True):
            halves = zip(*(np.split(array, 2) for array in batch), strict=True)
            weights, state = _step(weights, state, rate, list(pool.map(gradient, halves)))
    return [np.asarray(array) for array in weights]
