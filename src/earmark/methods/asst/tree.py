"""Ng et al.'s recogniser: proximal SVMs in a tree, each with its own filter, that self-train."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import batched, combinations
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Gt, Interval

from earmark.arrays import Array, Signal
from earmark.features.reuse import reused
from earmark.features.spectra import mel_bank
from earmark.methods.asst import proximal
from earmark.methods.asst.adaptive_mfcc import AdaptiveMfcc
from earmark.methods.asst.fisher import (
    Grouping,
    best_grouping,
    discriminative_filter,
    equal_length_subbands,
    fisher_ratio,
)
from earmark.methods.dataset import Clips, Dataset
from earmark.methods.system import Adaptation, Examples, System


class _Node(NamedTuple):
    sides: Array  # +1, -1 or 0 for each class
    filter: Array
    centre: Array
    scale: Array
    moments: Array
    threshold: float
    merit: float


@dataclass(eq=False, kw_only=True)
class Asst(System):
    """All eight systems of the paper's Table I. Nodes are stored parents first."""

    features: ClassVar[str] = "spectra"
    adapts_to = "events"
    figures = "earmark.methods.asst.tree_figures"

    structure: Literal["tree", "pairs"] = "tree"  # pairs is one-against-one
    adaptive: bool = True
    self_training: bool = True
    compression: Literal["log", "cube_root"] = "log"
    floor_db: Annotated[float, Gt(0)] | None = None  # below the clip's loudest band; an extension
    nu: Annotated[float, Gt(0)] = 0.1
    shrinkage: Annotated[float, Interval(gt=0, le=1)] = 0.5
    design_frames: Annotated[int, Interval(ge=1, le=256)] = 64
    exhaustive_classes: Annotated[int, Interval(ge=2, le=12)] = 6
    confidence_quantile: Annotated[float, Interval(ge=0, le=1)] = 0.0  # of held-out distances
    batch: Annotated[int, Ge(1)] = 10
    class_lead: Annotated[int, Ge(1)] | None = 1  # accepted clips one class may be ahead by

    def _fit(self, examples: Examples) -> None:
        clips, targets, groups, _ = examples
        everyone = list(range(len(self.classes_)))
        pending = (
            [everyone] if self.structure == "tree" else [*map(list, combinations(everyone, 2))]
        )
        nodes = []
        while pending:
            classes = pending.pop(0)
            rows = np.flatnonzero(np.isin(targets, classes))
            node = self._design(
                classes, [clips[row] for row in rows.tolist()], targets[rows], groups[rows]
            )
            nodes.append(node)
            branches = (np.flatnonzero(node.sides == sign).tolist() for sign in (1, -1))
            pending += [branch for branch in branches if len(branch) > 1]
        sides, filters, centres, scales, moments, thresholds, _ = map(
            np.array, zip(*nodes, strict=True)
        )
        self.sides_, self.filters_, self.centres_, self.scales_ = sides, filters, centres, scales
        self.moments_, self.thresholds_ = moments, thresholds

    def decision_function(self, clips: Clips) -> Array:
        return self._class_scores(self._extended(clips), proximal.solve(self.moments_, self.nu))

    @property
    def learns_from_stream(self) -> bool:
        return self.self_training

    def score_stream(self, clips: Iterable[Array]) -> Iterator[Array]:
        if not self.self_training:
            return super().score_stream(clips)
        return self.self_train(clips, self.moments_.copy(), np.zeros(len(self.classes_), int))

    def self_train(
        self, clips: Iterable[Array], moments: Array, accepted: Array
    ) -> Iterator[Array]:
        """Yield the scores of each batch, then learn from its confident clips.

        What it learns goes into `moments`, and `accepted` counts the clips of each class.
        """
        waiting: list[list[tuple[float, int, Array]]] = [[] for _ in self.classes_]
        for number, batch in enumerate(batched(clips, self.batch, strict=False)):
            extended, planes = self._extended(batch), proximal.solve(moments, self.nu)
            scores = self._class_scores(extended, planes)
            yield from scores
            winners = scores.argmax(axis=1)
            surplus = self._confidence_surplus(extended, planes, winners)
            for clip in np.flatnonzero(surplus > 0).tolist():
                position = number * self.batch + clip
                heappush(waiting[winners[clip]], (-surplus[clip], -position, extended[:, clip]))
            while ready := self._classes_with_room(waiting, accepted):
                chosen = np.stack([heappop(waiting[one])[-1] for one in ready], axis=1)
                moments += proximal.moments(chosen, self.sides_[:, ready])
                accepted[ready] += 1

    def adapt(self, unlabelled: Sequence[Signal], dataset: Dataset | None) -> Adaptation:
        """Self-train, and keep what was learned. Nothing checks that it helped."""
        moments, accepted = self.moments_.copy(), np.zeros(len(self.classes_), int)
        clips = (self.extract(signal) for signal in unlabelled)
        count = sum(1 for _ in self.self_train(clips, moments, accepted))
        if not accepted.any():
            return Adaptation(None, f"none of the {count} sounds was confident enough.")
        updated = replace(self)
        updated.restore(self.learned() | {"moments_": moments})
        counts = ", ".join(
            f"{own} {label}" for label, own in zip(self.classes_, accepted, strict=True)
        )
        return Adaptation(
            updated, f"the SVMs learned from {accepted.sum()} of {count} sounds ({counts})."
        )

    def cost(self, frames: float) -> tuple[int, float]:
        banks = len(self.filters_) if self.adaptive else 1
        return len(self.filters_), banks * frames * mel_bank(
            self.front_end
        ).size + self.scales_.size

    def summarise(self, clips: Clips, filters: Array) -> Array:
        """Mean and deviation of the MFCCs behind each filter, shaped (filters, clips, 72)."""
        settings = self.front_end, self.compression, self.floor_db
        if self.adaptive:
            return np.stack(list(map(AdaptiveMfcc(filters, *settings), clips)), axis=1, dtype=float)
        flat = AdaptiveMfcc(filters[:1], *settings)
        vectors = np.stack([reused(flat, clip, settings) for clip in clips], axis=1, dtype=float)
        return np.asarray(vectors.repeat(len(filters), axis=0))

    def _design(self, classes: list[int], clips: Clips, targets: Array, groups: Array) -> _Node:
        """Algorithm 2 at one node: try groupings of `classes`, each with its own filter."""
        bins = clips[0].shape[1]
        subbands = equal_length_subbands(clips, self.design_frames) if self.adaptive else None
        tried: dict[Grouping, tuple[_Node, Array]] = {}

        def merits(groupings: list[Grouping]) -> list[float]:
            masks = [np.isin(targets, grouping) for grouping in groupings]
            filters = np.full((len(masks), bins), 1 / bins, np.float32)
            if subbands is not None:
                filters[:] = [
                    discriminative_filter(subbands, mask, self.shrinkage) for mask in masks
                ]
            summaries = self.summarise(clips, filters)
            for grouping, weights, vectors in zip(groupings, filters, summaries, strict=True):
                sides = np.zeros(len(self.classes_), int)
                sides[classes], sides[list(grouping)] = -1, 1
                centre, scale = vectors.mean(axis=0), _block_scales(vectors)
                standard = (vectors - centre) / scale
                extended = proximal.extend(standard)
                moments = proximal.moments(extended, sides[targets])
                merit = float(fisher_ratio(standard, sides[targets] > 0, self.shrinkage))
                tried[grouping] = _Node(sides, weights, centre, scale, moments, 0, merit), extended
            return [tried[grouping][0].merit for grouping in groupings]

        node, extended = tried[best_grouping(classes, merits, self.exhaustive_classes)]
        held_out = proximal.held_out_distances(extended, node.sides[targets], groups, self.nu)
        typical = np.quantile(held_out, self.confidence_quantile) if len(held_out) else np.inf
        return node._replace(threshold=max(0.0, float(typical)))

    def _extended(self, clips: Clips) -> Array:
        vectors = self.summarise(clips, self.filters_)
        return proximal.extend((vectors - self.centres_[:, None]) / self.scales_[:, None])

    def _class_scores(self, extended: Array, planes: Array) -> Array:
        margins = (extended @ planes[..., None])[..., 0]
        scores = []
        for sides in self.sides_.T:
            own = margins[sides != 0] * sides[sides != 0, None]
            if self.structure == "tree":
                scores.append(own.min(axis=0))  # positive only for the leaf that the clip reaches
            else:
                total = own.sum(axis=0)  # breaks ties, and never outweighs a vote
                scores.append((own > 0).sum(axis=0) + total / (2 * (1 + np.abs(total))))
        return np.stack(scores, axis=1)

    def _confidence_surplus(self, extended: Array, planes: Array, winners: Array) -> Array:
        """How far beyond its threshold each clip lies, at its last node or its closest pair."""
        sides = self.sides_[:, winners]
        surplus = proximal.distances(extended, planes) * sides - self.thresholds_[:, None]
        if self.structure == "pairs":
            return np.asarray(np.where(sides != 0, surplus, np.inf).min(axis=0))
        last = len(sides) - 1 - (sides[::-1] != 0).argmax(axis=0)
        return np.asarray(surplus[last, np.arange(len(winners))])

    def _classes_with_room(self, waiting: Sequence[Sized], accepted: Array) -> list[int]:
        limit = np.inf if self.class_lead is None else accepted.min() + self.class_lead
        return [one for one, queue in enumerate(waiting) if len(queue) and accepted[one] < limit]


def _block_scales(vectors: Array) -> Array:
    """One scale each for the static, delta and double-delta coefficients; unit mean variance.

    Scaling every number alone would blow up the deltas' means, which are little but noise.
    """
    deviations = vectors.mean(axis=0).reshape(2, 3, -1)[1].mean(axis=1) + 1e-3
    scales = np.tile(np.repeat(deviations, vectors.shape[1] // 6), 2)
    return np.asarray(scales * (np.sqrt((vectors / scales).var(axis=0).mean()) or 1.0))
