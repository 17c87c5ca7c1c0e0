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

_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.05
_WARM_UP_FRACTION = 0.05

# JAX's sums depend on how many threads share them, and a model must not depend on the core count.
os.environ.setdefault("PJRT_NPROC", "2")


def convolve(number: int, layer: Layer, inputs: Any, kernel: Any) -> tuple[Any, Any]:
    found = jax.lax.conv_general_dilated(
        inputs,
        kernel,
        (layer.frame_stride, layer.band_stride),
        ((layer.history, 0), (layer.band_padding, layer.band_padding)),
        rhs_dilation=(layer.dilation, 1),
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
    )
    skipped = jnp.pad(inputs, ((0, 0), (layer.skip or 0, 0), (0, 0), (0, 0)))[:, : inputs.shape[1]]
    return found, skipped


def _loss(weights: Any, inputs: Any, targets: Any, loss_weights: Any) -> Any:
    logits = forward(weights, inputs, convolve, lambda found: jnp.maximum(found, 0))[:, DELAY:]
    losses = optax.sigmoid_binary_cross_entropy(logits, targets[:, :-DELAY])
    return (losses * loss_weights[:, :-DELAY]).mean()


_OPTIMISER = optax.chain(
    optax.clip_by_global_norm(1.0), optax.scale_by_adam(), optax.add_decayed_weights(_WEIGHT_DECAY)
)


_gradient = jax.jit(jax.grad(_loss))


@jax.jit
def _step(weights: Any, state: Any, rate: Any, halves: Any) -> tuple[Any, Any]:
    gradient = [(first + second) / 2 for first, second in zip(*halves, strict=True)]
    changes, state = _OPTIMISER.update(gradient, state, weights)
    return [old - rate * change for old, change in zip(weights, changes, strict=True)], state


def fit(
    weights: list[Array], batches: Iterable[tuple[Array, Array, Array]], steps: int, pace: float
) -> list[Array]:
    """AdamW with cosine decay. A batch is levels, the targets, and how much each counts."""
    progress = (np.arange(steps) + 0.5) / steps
    schedule = np.minimum(progress / _WARM_UP_FRACTION, np.cos(np.pi / 2 * progress) ** 2)
    rates = (pace * _LEARNING_RATE * schedule).astype(np.float32)
    weights = jax.device_put(weights, jax.devices("cpu")[0])
    state = _OPTIMISER.init(weights)

    def gradient(half: Sequence[Array]) -> list[Array]:
        return [np.asarray(array) for array in _gradient(weights, *half)]

    # Always two halves, on one core or two, so that the sums are the same.
    with ThreadPoolExecutor(min(2, usable_cores())) as pool:
        for rate, batch in zip(rates, batches, strict=True):
            halves = zip(*(np.split(array, 2) for array in batch), strict=True)
            weights, state = _step(weights, state, rate, list(pool.map(gradient, halves)))
    return [np.asarray(array) for array in weights]
