"""The task of finding events in time."""

import numpy as np

from earmark.evaluation.metrics import metrics_of
from earmark.evaluation.tasks.base import Measured, Task
from earmark.scoring.bootstrap import GroupBootstrap
from earmark.scoring.event_tally import EventTally
from earmark.scoring.events import Counts


class EventTask(Task):
    outputs, models, presentation = "detections", "detectors", "earmark.report.events"
    runs_detectors = True
    beside_main = ("found", "false_alarms_per_hour")

    @staticmethod
    def tabled(target: str | None) -> list[str]:
        return [name for name, one in metrics_of("events", target).items() if not one.is_detail]

    def measure(self, file: str) -> dict[str, Measured]:
        """A resample draws places and, for scenes, the groups of the clips in them as well."""
        from earmark.evaluation.detections import Detections  # planning a study needs no pandas

        counted = Detections.load(file).counted()
        by_unit = counted.groupby(["place", "group"])
        units = by_unit[list(Counts._fields)].sum()
        places, groups = (units.index.get_level_values(level).to_numpy(str) for level in (0, 1))
        weights = GroupBootstrap(places, self.seed, "places").weights(places)
        of_clips = groups != ""
        weights[of_clips] *= GroupBootstrap(self.manifest.groups, self.seed).weights(
            groups[of_clips]
        )
        sources = np.where(of_clips, groups, places)[units["events"] > 0]
        found = counted["events_found"] > 0
        tally = EventTally(
            Counts._make(units.to_numpy(float).T),
            weights,
            len(np.unique(sources)),
            counted["onset_error"][found].to_numpy(),
            by_unit.ngroup()[found].to_numpy(),
            int((counted["kind"] == "other").sum()) if of_clips.any() else None,
        )
        return {
            name: Measured(metric.measure(tally), int(units["events"].sum()))
            for name, metric in metrics_of("events", self.target).items()
        }
