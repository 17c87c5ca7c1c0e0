import sys
import types
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mir_eval.util import _bipartite_match
from scipy.optimize import linear_sum_assignment

from earmark.corpus.annotations import Annotation
from earmark.scoring.matching import Detection, Match, Matching, match_events

TICK = 0.25  # times on this grid are exact, so the oracle can count ticks


def spans(kind, *extra):
    def build(onset, length, *rest):
        return kind(onset * TICK, (onset + length) * TICK, *rest)

    parts = st.integers(0, 24), st.integers(1, 10), st.sampled_from("ab"), *extra
    return st.lists(st.builds(build, *parts), max_size=12)


def ticks(*several):
    return {
        at for one in several for at in range(round(one.onset / TICK), round(one.offset / TICK))
    }


def matchable(events, detections):
    return np.array(
        [
            [
                one.label == event.label
                and 10 * len(ticks(one) & ticks(event)) >= 3 * len(ticks(one, event))
                for event in events
            ]
            for one in detections
        ]
    ).reshape(len(detections), len(events))


@settings(max_examples=200)
@given(spans(Annotation), spans(Detection, st.sampled_from([0.2, 0.4, 0.6, 0.8])))
def test_one_pass_gives_a_maximum_matching_at_every_threshold(events, detections):
    matching = match_events(events, detections, 10)
    for threshold in (0, 0.4, 0.7, 1):
        passing = [one for one in detections if one.score >= threshold]
        allowed, counts = matchable(events, passing), matching.sweep(threshold)
        graph = {row: np.flatnonzero(own).tolist() for row, own in enumerate(allowed)}
        assert counts.matches == len(_bipartite_match(graph))
        assert counts.matches == allowed[linear_sum_assignment(allowed, maximize=True)].sum()
        assert counts == match_events(events[::-1], passing[::-1], 10).sweep(0)
        assert counts.matches == sum(matching.sweep(threshold, label).matches for label in "ab")


@settings(max_examples=200)
@given(spans(Annotation), spans(Detection, st.floats(0, 1)))
def test_false_alarms_and_found_events_follow_their_definitions(events, detections):
    matching = match_events(events, detections, 10)
    for one in matching.detections:
        inside = ticks(one) & ticks(*(event for event in events if event.label == one.label))
        assert one.false_alarm == (not one.matched and 2 * len(inside) < len(ticks(one)))
    for event in matching.events:
        true = [
            one for one in matching.detections if one.label == event.label and not one.false_alarm
        ]
        assert (event.found_at >= 0) == bool(ticks(event) & ticks(*true))


@pytest.fixture(scope="module")
def sed_eval():
    """It imports the retired pkg_resources, which its scores do not use."""
    sys.modules["pkg_resources"] = types.ModuleType("pkg_resources")
    with warnings.catch_warnings(action="ignore"):
        from sed_eval import sound_event
    del sys.modules["pkg_resources"]
    return sound_event


@pytest.mark.parametrize("match", [Match.collar, Match.segment])
@settings(max_examples=100, deadline=None)
@given(spans(Annotation), spans(Detection, st.floats(0, 1)), st.sampled_from([0.2, 0.4, 1, 1.7]))
def test_collars_and_segments_score_as_in_sed_eval(sed_eval, match, events, detections, scale):
    events, detections = (
        [one._replace(onset=one.onset * scale, offset=one.offset * scale) for one in own]
        for own in (events, detections)
    )
    kind = sed_eval.EventBasedMetrics if match == "collar" else sed_eval.SegmentBasedMetrics
    oracle = kind(["a", "b"])
    oracle.evaluate(
        *(
            [{"onset": one[0], "offset": one[1], "event_label": one.label} for one in own]
            for own in (events, [one for one in detections if one.score >= 0.3])
        )
    )
    matching = match_events(events, detections, 20, match=match)
    for label, expected in [*oracle.class_wise.items(), (None, oracle.overall)]:
        assert matching.sweep(0.3, label)[:3] == tuple(map(expected.get, ("Nref", "Nsys", "Ntp")))


def test_a_detector_that_is_stuck_on_finds_nothing_and_is_false():
    events = [Annotation(10 * at, 10 * at + 1, "a") for at in range(6)]
    counts = match_events(events, [Detection(0, 60, "a", 1)], 60).sweep(0.5)
    assert (counts.f1, counts.found, counts.false_alarms_per_hour) == (0, 0, 60)


def test_fragments_find_an_event_without_matching_it_or_being_false():
    fragments = [Detection(at, at + 1, "a", 1) for at in (1, 4, 7)]
    counts = match_events([Annotation(0, 10, "a")], fragments, 60).sweep(0.5)
    assert (counts.precision, counts.recall, counts.found, counts.false_alarms) == (0, 0, 1, 0)


def test_unsure_stretches_take_their_time_and_their_detections_with_them():
    unsure = [Annotation(0, 1000, "?"), Annotation(800, 1800, "?")]
    detections = [Detection(1799, 1800.5, "a", 1), Detection(1799.5, 1801, "a", 1)]
    counts = match_events([], detections, 3600, unsure).sweep(0)
    assert (counts.detections, counts.false_alarms_per_hour) == (1, 2)
    assert np.isnan(counts.recall)


def test_a_long_chain_of_rematches_and_many_recordings_are_pooled():
    count = 20_000
    events = [Annotation(at, at + 1, "a") for at in range(count)]
    between = [Detection(at + 0.5, at + 1.5, "a", 0.9) for at in range(count - 1)]
    chain = match_events(events, [*between, Detection(0, 0.5, "a", 0.1)], count)
    counts = Matching.pooled([chain, match_events(events[:1], [], count)]).sweep(np.array([0, 0.5]))
    assert counts.matches.tolist() == [count, count - 1]
    assert counts.hours == pytest.approx(2 * count / 3600)
