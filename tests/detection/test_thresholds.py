import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from earmark.commands.printing import training_lines
from earmark.corpus.annotations import Annotation
from earmark.detection.finder import Check
from earmark.model.thresholds import budgeted_thresholds, check_note, chosen_threshold, recall_at
from earmark.scoring.matching import Detection, match_events


def judged(true_scores, false_scores):
    scores = enumerate([*true_scores, *false_scores])
    detections = [Detection(2 * at, 2 * at + 1, "a", score) for at, score in scores]
    return match_events(
        [Annotation(*one[:3]) for one in detections[: len(true_scores)]], detections, 3600
    )


@pytest.mark.parametrize("synthetic", [False, True])
@pytest.mark.parametrize("gap", [(0.2, 0.3), (0.85, 0.9)])
def test_a_threshold_goes_where_the_held_out_scores_divide(synthetic, gap):
    check = Check(judged([gap[1] + 0.001] * 50, [gap[0] - 0.001] * 50), synthetic)
    assert gap[0] <= chosen_threshold(check, "a") <= gap[1]


# For scores that are even and calibrated, F1 peaks where t = F1 / 2, which is (3 - sqrt 5) / 2.
@pytest.mark.parametrize(("synthetic", "expected"), [(False, 0.382), (True, 0.8)])
def test_calibrated_scores_get_the_threshold_of_least_expected_cost(synthetic, expected):
    rng = np.random.default_rng(0)
    scores = rng.random(3000)
    right = rng.random(3000) < scores
    check = Check(judged(scores[right], scores[~right]), synthetic)
    assert chosen_threshold(check, "a") == pytest.approx(expected, abs=0.03)
    assert recall_at(check_note(check, "a", 0.5), 0.6) == pytest.approx(0.64, abs=0.03)


@given(
    st.lists(st.lists(st.floats(0, 0.999), max_size=9), min_size=3, max_size=3), st.integers(0, 12)
)
def test_a_budget_is_kept_and_a_quiet_class_does_not_pay_for_a_noisy_one(scores, allowed):
    by_class = dict(zip("abc", scores, strict=True))
    found = budgeted_thresholds(dict.fromkeys("abcd", 0.7), by_class, allowed)
    assert sum(score >= found[label] for label in "abc" for score in by_class[label]) <= allowed
    assert found["d"] == (0.5 if allowed else 0.7)


def told(check):
    info = {"classes": ["Dog ", "dog"], "background": [], "thresholds": {"dog": 0.5}, "rate": 8000}
    return "\n".join(training_lines(info | {"checks": {"dog": check_note(check, "a", 0.5)}}))


def test_training_warns_of_a_class_never_recognised_and_of_labels_spelled_alike():
    lines = told(Check(judged([0.1] * 12, []), False, groups=12))
    for text in ("'dog' was never recognised", "count as different classes"):
        assert text in lines


@pytest.mark.parametrize(("events", "groups"), [(3, 3), (500, 2)])
def test_few_events_or_few_recordings_give_no_figure(events, groups):
    lines = told(Check(judged([0.1] * events, []), False, groups=groups))
    assert "dog 0.5: too little" in lines
    assert "never recognised" not in lines


def test_a_share_is_printed_with_its_exact_interval():
    lines = told(Check(judged([0.9] * 15 + [0.1] * 5, [0.7] * 15), False, groups=20))
    found, right = (binomtest(hits, 20).proportion_ci() for hits in (15, 10))
    assert f"finds 75% [{100 * found.low:.0f}, {100 * found.high:.0f}]" in lines
    assert f"precision 50% [{100 * right.low:.0f}, {100 * right.high:.0f}]" in lines
