"""Cut out what stands above the noise floor, and classify each piece as a clip."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from earmark.arrays import Array, Signal
from earmark.detection.base import Classifier, Finder
from earmark.detection.energy.segmenter import LONG_EVENT_SECONDS, Segment, search
from earmark.detection.events import Event
from earmark.features.preparation import as_clip
from earmark.parallel import ONE_CORE, Cores


@dataclass(eq=False, kw_only=True)
class Energy(Finder):
    def search(
        self, classifier: Classifier, blocks: Iterable[Signal], cores: Cores = ONE_CORE
    ) -> Iterator[Event | float]:
        """Each segment, under the likeliest label that is not background."""
        classes = classifier.classes
        eligible = np.array([label not in classifier.background for label in classes])
        recent: list[Event] = []
        jobs = ((one, one.signal if isinstance(one, Segment) else None) for one in search(blocks))
        for found, probabilities in cores.map(partial(_classify, classifier), jobs, batch=16):
            if not isinstance(found, Segment):
                yield found
                continue
            onset, offset, signal = found
            best = int(np.argmax(probabilities * eligible))
            event = Event(onset, offset, classes[best], float(probabilities[best]), signal)
            # A long sound comes after the short ones inside it. If they were much of it, it has
            # been reported; if they were a click at its onset, it has not.
            recent = [one for one in recent if one.offset > onset - LONG_EVENT_SECONDS]
            reported = sum(
                max(0, min(one.offset, offset) - max(one.onset, onset))
                for one in recent
                if one.label == event.label and one.score >= event.score
            )
            if reported < (offset - onset) / 4:
                recent.append(event)
                yield event


def _classify(classifier: Classifier, signal: Signal) -> Array:
    return np.asarray(classifier.probabilities([classifier.features(as_clip(signal))])[0])
