"""Cut out what stands above the noise floor, and classify each piece as a clip."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Signal
from earmark.detection.base import Classifier, Finder
from earmark.detection.energy.segmenter import LONG_EVENT_SECONDS, segments
from earmark.detection.events import Event
from earmark.features.preparation import as_clip


@dataclass(eq=False, kw_only=True)
class Energy(Finder):
    def candidates(self, classifier: Classifier, blocks: Iterable[Signal]) -> Iterator[Event]:
        """Each segment, under the likeliest label that is not background."""
        classes = classifier.classes
        eligible = np.array([label not in classifier.background for label in classes])
        recent: list[Event] = []
        for onset, offset, signal in segments(blocks):
            probabilities = classifier.probabilities([classifier.features(as_clip(signal))])[0]
            best = int(np.argmax(probabilities * eligible))
            event = Event(onset, offset, classes[best], float(probabilities[best]), signal)
            # A long sound comes after any short one inside it, which may have been the same sound.
            recent = [one for one in recent if one.offset > offset - 2 * LONG_EVENT_SECONDS]
            if not any(
                one.label == event.label and one.offset > onset and one.score >= event.score
                for one in recent
            ):
                recent.append(event)
                yield event
