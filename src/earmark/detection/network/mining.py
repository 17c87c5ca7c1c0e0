"""A place's background and false alarms, from unlabelled audio that also holds real events."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
lazy from sklearn.neighbors import NearestNeighbors

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import at_standard_level
from earmark.audio.stream import regroup
from earmark.detection.network.proposals import FrameNetwork, Proposal
from earmark.parallel import thread_map
from earmark.scenes.noise import spliced
from earmark.seeds import generator

_PIECE = 30 * SAMPLE_RATE
_MOST_PIECES = 90  # drawn at random, and as many again for their proposals
_NEIGHBOURS = 8
_FEWEST_TO_JUDGE = 10
_FALSE_BELOW, _SURE_ABOVE = 0.3, 0.6  # probabilities
_MARGIN_SECONDS, _FADE = 0.3, 256
_SHORTEST_BACKGROUND = 2 * SAMPLE_RATE


class Place(NamedTuple):
    pieces: list[Array]  # a sample of the audio
    backgrounds: list[Signal]  # without anything that may be an event
    false_alarms: list[Signal]
    likely_events: list[tuple[Signal, list[Proposal]]]  # pieces of audio, and the events in each
    left_out: int  # proposals that may be events


class _Piece(NamedTuple):
    signal: Array
    proposals: list[Proposal]  # without their audio
    scores: list[float]
    features: list[Array]


type _Hear = Callable[[Proposal], tuple[float, Array]]  # to its score and its features


def learn_place(
    network: FrameNetwork, hear: _Hear, recordings: Iterable[Iterable[Signal]], seed: int
) -> Place:
    """A proposal is taken for false if those that sound like it score low on the whole.

    What a place repeats, and the detector mostly rejects, is then learned even where it passed.
    Real events resemble each other too, so the sure ones shield the doubtful.
    """
    pieces = _sample(network, hear, recordings, seed)
    scores = np.array([*piece.scores for piece in pieces])
    company = _mean_of_neighbours([*piece.features for piece in pieces], scores)
    verdicts = zip(scores, company, strict=True)
    place, left_out = Place([piece.signal for piece in pieces], [], [], [], 0), 0
    for signal, proposals, *_ in pieces:
        signal, kept, sure = signal.astype(np.float32), np.ones(len(signal), bool), []
        judged = [(one, *next(verdicts)) for one in proposals]
        for one, score, among in judged:
            if among >= _FALSE_BELOW or score > 1 - _FALSE_BELOW / 3:
                kept[_samples(one, _MARGIN_SECONDS)] = False
                left_out += 1
                sure += [one] * bool(min(score, among) > _SURE_ABOVE)
        place.false_alarms.extend(
            signal[_samples(one, 0.1)].copy()
            for one in proposals
            if kept[_samples(one, 0.1)].all() and np.ptp(signal[_samples(one, 0.1)])
        )
        if sure:
            place.likely_events.append((signal, sure))
        rest = _kept_stretches(signal - signal.mean(), kept)
        if len(rest) >= _SHORTEST_BACKGROUND and np.count_nonzero(np.diff(rest)) > len(rest) / 2:
            place.backgrounds.append(at_standard_level(rest))
    return place._replace(left_out=left_out)


def share_still_found(
    network: FrameNetwork, score: Callable[[Proposal], float], place: Place
) -> float:
    """Of the place's likely events; 1 if there are too few to tell."""
    found = []
    for signal, events in place.likely_events:
        again = network.propose(signal)
        sure = [one for one in again if score(one) >= 0.5]
        found += [
            any(one.onset < event.offset and one.offset > event.onset for one in sure)
            for event in events
        ]
    return float(np.mean(found)) if len(found) >= _FEWEST_TO_JUDGE else 1.0


def _sample(
    network: FrameNetwork, hear: _Hear, recordings: Iterable[Iterable[Signal]], seed: int
) -> list[_Piece]:
    """Bounded however long the audio is: a fair sample, and one that favours high scores."""

    def piece_of(signal: Signal) -> _Piece:
        proposals = network.propose(signal)
        heard = list(map(hear, proposals))
        scores, features = [score for score, _ in heard], [own for _, own in heard]
        silent = [one._replace(signal=signal[:0].copy()) for one in proposals]
        return _Piece(at_standard_level(signal).astype(np.float16), silent, scores, features)

    rng = generator(seed, "survey")
    samples: tuple[list[tuple[float, int, _Piece]], ...] = ([], [])
    signals = chain.from_iterable(regroup(blocks, _PIECE) for blocks in recordings)
    for number, piece in enumerate(thread_map(piece_of, filter(np.ptp, signals))):
        for sample, weight in zip(samples, (1, sum(piece.scores) + 1e-3), strict=True):
            sample.append((rng.exponential() / weight, number, piece))
            sample.sort(key=lambda drawn: drawn[0])
            del sample[_MOST_PIECES:]
    return list({number: piece for _, number, piece in chain(*samples)}.values())


def _mean_of_neighbours(features: list[Array], scores: Array) -> Array:
    """Of each proposal's own score and its nearest neighbours', with its own counted twice."""
    if len(scores) <= 2 * _NEIGHBOURS:
        return scores
    points = np.concatenate(features)
    points = (points - points.mean(axis=0)) / (points.std(axis=0) + 0.01)
    nearest = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(points).kneighbors()[1]
    return np.asarray((2 * scores + scores[nearest].sum(axis=1)) / (2 + _NEIGHBOURS))


def _samples(proposal: Proposal, margin: float) -> slice:
    first = max(0, round((proposal.onset - margin) * SAMPLE_RATE))
    return slice(first, round((proposal.offset + margin) * SAMPLE_RATE))


def _kept_stretches(signal: Array, kept: Array) -> Signal:
    edges = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2)
    return spliced([signal[start:end] for start, end in edges if end - start > 2 * _FADE], _FADE)
