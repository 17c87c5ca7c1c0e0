"""Cut out what stands above the noise floor, and classify each piece as a clip."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Signal
from earmark.detection.base import Classifier, Finder
from earmark.detection.energy.segmenter import LONG_EVENT_SECONDS, Segment, search
from earmark.detection.events import Event
from earmark.features.preparation import as_clip


@dataclass(eq=False, kw_only=True)
class Energy(Finder):
    def search(self, classifier: Classifier, blocks: Iterable[Signal]) -> Iterator[Event | float]:
        """Each segment, under the likeliest label that is not background."""
        classes = classifier.classes
        eligible = np.array([label not in classifier.background for label in classes])
        recent: list[Event] = []
        for found in search(blocks):
            if not isinstance(found, Segment):
                yield found
                continue
            onset, offset, signal = found
            probabilities = classifier.probabilities([classifier.features(as_clip(signal))])[0]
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
