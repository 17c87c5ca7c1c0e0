"""Lei and Mak's detector: fusion, whitening, normalisation, partitioning and an RBF SVM."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, ClassVar, Literal

import numpy as np
from annotated_types import Ge, Interval

from earmark.arrays import Array
from earmark.features.reuse import reused
from earmark.methods.dataset import Clips
from earmark.methods.system import Examples, System
from earmark.seeds import generator
lazy from earmark.methods.sep.frame_statistics import means_and_deviations, normalise
lazy from earmark.methods.sep.svm import fit_svm, kernel_sums  # planning needs no compiler


@dataclass(eq=False, kw_only=True)
class Sep(System):
    """With more than two classes it trains each against the rest."""

    features: ClassVar[str] = "cepstra"
    cepstra: Literal["mfcc", "gfcc", "both"] = "both"
    projection: Literal["none", "pca", "whiten"] = "whiten"
    components: Annotated[int, Ge(1)] = 36
    beta: Annotated[float, Ge(0)] = 1e-5  # Eq. 5
    norm: Annotated[float, Ge(1)] | None = 2.0  # p in Eq. 4
    partitions: Annotated[int, Interval(ge=1, le=64)] = 4  # M; 1 turns partitioning off
    repeats: Annotated[int, Interval(ge=1, le=64)] = 4  # R
    sigma: Annotated[float, Ge(0.02)] = 0.3  # a narrower kernel is lost in float32 rounding
    C: Annotated[float, Interval(gt=0, le=1e4)] = 1.0

    def _fit(self, examples: Examples) -> None:
        clips, targets = examples.clips, examples.targets
        self.centre_, self.projection_ = self._learn_projection(clips)
        vectors, counts = self.vectors(clips)
        # Sigma is meant for unit vectors, which is what L2 normalisation gives.
        mean_square = float(np.einsum("ij,ij->i", vectors, vectors).mean(dtype=float)) or 1.0
        self.gamma_ = np.array(1 / (2 * self.sigma**2 * mean_square))
        owners = np.repeat(targets, counts)
        positives = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        fits = [fit_svm(vectors, owners == one, float(self.gamma_), self.C) for one in positives]
        duals = np.stack([dual for dual, _ in fits], axis=1)
        support = duals.any(axis=1)
        self.support_vectors_, self.dual_ = vectors[support], duals[support].astype(np.float32)
        self.bias_ = np.array([bias for _, bias in fits])

    def decision_function(self, clips: Clips) -> Array:
        vectors, counts = self.vectors(clips)
        sums = kernel_sums(vectors, self.support_vectors_, self.dual_, float(self.gamma_))
        values = sums + self.bias_
        scores = np.add.reduceat(values, np.cumsum(counts) - counts) / counts[:, None]
        return np.hstack([-scores, scores]) if len(self.classes_) == 2 else scores

    def cost(self, frames: float) -> tuple[int, float]:
        vectors = 1 + (self.partitions * self.repeats if self.partitions > 1 else 0)
        front = frames * (self.projection_.size + vectors * self.support_vectors_.shape[1])
        return len(self.dual_), front + vectors * (self.support_vectors_.size + self.dual_.size)

    def vectors(self, clips: Clips) -> tuple[Array, Array]:
        """The SVM's inputs for all clips, and how many belong to each."""
        parts = [
            partition_vectors(self.normalise(clip), self.partitions, self.repeats, self.seed)
            for clip in clips
        ]
        return np.concatenate(parts), np.array([len(part) for part in parts])

    def normalise(self, frames: Array) -> Array:
        """Eq. 4, for each frame."""
        projected: Array = frames @ self.projection_
        normalise(projected, self.centre_, float(self.norm or 0))
        return projected

    def _learn_projection(self, clips: Clips) -> tuple[Array, Array]:
        """Eqs. 1, 4 and 5 folded into one matrix, and the projected mean to subtract."""
        width = clips[0].shape[1]
        count, sums = 0, np.zeros((1 + width, width))
        for frames in clips:
            count += len(frames)
            sums += reused(_sums_and_products, frames, _sums_and_products)
        mean = sums[0] / count
        covariance = sums[1:] / count - np.outer(mean, mean)

        # w1 and w2 give the two blocks equal variance, so neither wins by its units.
        block_variances = np.maximum(np.diag(covariance).reshape(2, -1).sum(axis=1), 1e-12)
        weights = np.diag(np.repeat(block_variances**-0.5, width // 2))
        matrix = {"mfcc": weights[:, : width // 2], "gfcc": weights[:, width // 2 :]}.get(
            self.cepstra, weights
        )
        if self.projection == "none":
            return np.zeros(matrix.shape[1], np.float32), matrix.astype(np.float32)
        eigenvalues, eigenvectors = np.linalg.eigh(matrix.T @ covariance @ matrix)
        kept = slice(None, -self.components - 1, -1)
        matrix = matrix @ eigenvectors[:, kept]
        if self.projection == "whiten":
            matrix /= np.sqrt(np.maximum(eigenvalues[kept] + self.beta * eigenvalues[-1], 1e-12))
        return (mean @ matrix).astype(np.float32), matrix.astype(np.float32)


def _sums_and_products(frames: Array) -> Array:
    return np.vstack([np.ones(len(frames), np.float32) @ frames, frames.T @ frames])


@lru_cache(maxsize=2048)
def memberships(frames: int, partitions: int, repeats: int, seed: int) -> Array:
    """The partitions that each frame is in: 0, which is the whole event, and one for each repeat.

    The shuffle depends on the event's length alone, so an event scores the same in any company.
    """
    partitions = min(partitions, frames // 2)
    columns = [np.zeros(frames, int)]
    if partitions > 1:
        rng, shares = generator(seed, "partitions", frames), np.arange(frames) % partitions
        columns += [1 + repeat * partitions + rng.permutation(shares) for repeat in range(repeats)]
    return np.stack(columns, axis=1, dtype=np.int16)


def partition_vectors(frames: Array, partitions: int, repeats: int, seed: int) -> Array:
    """From (frames, D) to (repeats * partitions + 1, 2 D); fewer rows for a very short event."""
    return means_and_deviations(frames, memberships(len(frames), partitions, repeats, seed))
