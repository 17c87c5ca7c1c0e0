"""Fisher's criterion in Ng et al.: Algorithm 1's filter, and Algorithm 2's grouping of classes."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from earmark.arrays import Array
from earmark.features.reuse import reused
from earmark.methods.dataset import Clips

type Grouping = tuple[int, ...]  # the classes on the positive side


def fisher_ratio(samples: Array, positive: Array, shrinkage: float) -> Array:
    """`d' S^-1 d` between two classes of `samples` (..., clips, dimensions).

    A few dozen clips cannot fill the pooled scatter S, so it is shrunk towards a scaled identity.
    """
    first, second = samples[..., positive, :], samples[..., ~positive, :]
    means = first.mean(axis=-2, keepdims=True), second.mean(axis=-2, keepdims=True)
    residues = np.concatenate([first - means[0], second - means[1]], axis=-2)
    scatter = (residues.mT @ residues).astype(float) / max(len(positive) - 2, 1)
    size = scatter.shape[-1]
    typical = np.trace(scatter, axis1=-2, axis2=-1)[..., None, None] / size + 1e-12
    shrunk = (1 - shrinkage) * scatter + shrinkage * typical * np.eye(size)
    difference = (means[0] - means[1]).astype(float)
    return np.asarray((difference @ np.linalg.solve(shrunk, difference.mT))[..., 0, 0])


def equal_length_subbands(spectra: Clips, most_frames: int) -> Array:
    """The clips averaged in time down to the shortest, shaped (bins, clips, frames)."""
    frames = min(most_frames, *(len(clip) for clip in spectra))

    def averaged(clip: Array) -> Array:
        edges = np.arange(frames + 1) * len(clip) // frames
        widths = np.diff(edges).astype(np.float32)
        return np.asarray(np.add.reduceat(clip, edges[:-1]) / widths[:, None])

    resampled = [reused(averaged, clip, ("subbands", frames)) for clip in spectra]
    return np.ascontiguousarray(np.stack(resampled).transpose(2, 0, 1))


def discriminative_filter(subbands: Array, positive: Array, shrinkage: float) -> Array:
    """A weight for each bin, in proportion to how well it separates the classes; they sum to 1."""
    ratios = fisher_ratio(subbands, positive, shrinkage) + 1e-12
    return np.asarray(ratios / ratios.sum(), np.float32)


def best_grouping(
    classes: Sequence[int],
    merits: Callable[[list[Grouping]], Sequence[float]],
    exhaustive_up_to: int,
) -> Grouping:
    """Try every grouping of a few classes. For more, grow one side while that helps."""
    if len(classes) <= exhaustive_up_to:
        # The last class stays on the negative side, so no grouping is tried twice.
        sizes = range(1, len(classes))
        candidates = [*combinations(classes[:-1], size) for size in sizes]
        return candidates[int(np.argmax(merits(candidates)))]
    best: Grouping = ()
    best_merit = -np.inf
    while len(best) < len(classes) - 1:
        candidates = [(*best, added) for added in classes if added not in best]
        scores = merits(candidates)
        if max(scores) <= best_merit:
            break
        best, best_merit = candidates[int(np.argmax(scores))], max(scores)
    return best
