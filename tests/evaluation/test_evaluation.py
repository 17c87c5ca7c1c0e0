import made
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.pav_rocch import PAV, ROCCH
from scipy.optimize import brentq
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_curve

from earmark.corpus.splits import Fold, Folds
from earmark.errors import EarmarkError
from earmark.experiment.clip_task import ClipMeasures, Scores, score_folds, stream_halves
from earmark.experiment.design import Cell, Claim, Design
from earmark.experiment.summary import Summary
from earmark.methods.asst.tree import Asst
from earmark.methods.dataset import Dataset
from earmark.methods.system import describe
from earmark.model.thresholds import calibration, softmax
from earmark.model.training import fit_classifier
from earmark.scoring.bootstrap import Estimate, GroupBootstrap
from earmark.scoring.error_rates import ClipTally, detection_errors, recognition_rates


def trials(count, seed, separation=2.0):
    rng = np.random.default_rng(seed)
    is_target = np.arange(count) % 4 == 0
    return rng.standard_normal(count) + separation * is_target, is_target, rng


@given(st.integers(0, 99), st.floats(1.5, 4))
def test_eer_and_min_dcf_match_llreval(seed, separation):
    scores, is_target, _ = trials(4000, seed, separation)
    found, hull = (
        detection_errors(scores, is_target, np.ones((4000, 1))),
        ROCCH(PAV(scores, is_target.astype(int))),
    )
    assert hull.EER() - 1e-6 <= found["eer"][0] <= hull.EER() + 0.006  # the hull lies under the ROC
    assert found["min_dcf"][0] == pytest.approx(1.09 * hull.Bayes_error_rate(np.log(0.1 / 0.99)))


@given(st.integers(0, 99), st.integers(0, 2))
def test_weights_and_ties_match_scikit_learn(seed, digits):
    scores, is_target, rng = trials(60, seed)
    scores, weights = scores.round(digits), rng.integers(1, 4, 60).astype(float)
    alarms, hits, _ = roc_curve(is_target, scores, sample_weight=weights)
    along = np.arange(len(hits))
    crossing = brentq(lambda place: np.interp(place, along, alarms + hits - 1), 0, along[-1])
    found = detection_errors(scores, is_target, weights[:, None])["eer"][0]
    assert found == pytest.approx(np.interp(crossing, along, alarms), abs=1e-6)
    rates = recognition_rates(scores > 1, is_target, weights[:, None])
    for name, oracle in (
        ("accuracy", accuracy_score),
        ("balanced_accuracy", balanced_accuracy_score),
    ):
        assert rates[name][0] == pytest.approx(oracle(is_target, scores > 1, sample_weight=weights))


@pytest.mark.parametrize("copies", [1, 10])
def test_intervals_count_groups_and_not_clips(copies):
    right = np.repeat(np.arange(400) % 5 > 0, copies)
    groups = np.repeat(np.arange(400), copies)
    tally = ClipTally(np.c_[~right, right], np.ones(len(right)), groups, GroupBootstrap(groups, 0))
    value, low, high = tally.accuracy().interval()
    assert value == 0.8
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.8 * 0.2 / 400), rel=0.12)


def test_no_interval_is_a_point_because_no_error_occurred():
    truth, groups = np.arange(90) % 2, np.arange(90)
    tally = ClipTally(np.eye(2)[truth], truth, groups, GroupBootstrap(groups, 0), target=1)
    assert tally.accuracy().interval() == pytest.approx(
        (1, *binomtest(90, 90).proportion_ci()), abs=1e-6
    )
    assert tally.eer().interval() == pytest.approx((0, *binomtest(0, 45).proportion_ci()), abs=1e-6)
    assert tally.min_dcf().interval().ci_high > 0
    gain = (tally.accuracy() - tally.accuracy()).interval()
    assert gain.ci_low < 0 < gain.ci_high


@pytest.mark.parametrize(("count", "limits"), [(0, (0, 3.689)), (5, (1.623, 11.668))])
def test_a_rate_from_one_place_has_the_tabulated_poisson_limits(count, limits):
    found = Estimate.rate(np.full(1001, count / 2), count, hours=2).interval()
    assert (2 * found.ci_low, 2 * found.ci_high) == pytest.approx(limits, abs=1e-3)


def test_a_target_that_no_fold_tests_is_named(tmp_path):
    manifest, file = made.manifest(list("ababc")), tmp_path / "scores.csv"
    Scores(list("abc"), np.ones(4, int), np.arange(4), np.eye(4, 3)).save(file, manifest)
    with pytest.raises(EarmarkError, match="no clip of the target 'c' is tested"):
        ClipMeasures(manifest, "c", True, {}, 0).measure(file)


def test_claims_get_paired_verdicts(tmp_path):
    margins, is_target, rng = trials(400, 0)
    variants = {
        "base": margins,
        "sharper": margins + 0.5 * is_target,
        "alike": margins + 0.1 * rng.standard_normal(400),
    }
    cells = {name: Cell(name, "clean", "clean") for name in variants}
    scores = {
        cells[name]: Scores(
            ["False", "True"], np.zeros(400, int), np.arange(400), np.c_[-values, values]
        )
        for name, values in variants.items()
    }
    pairs = [("sharper", "base"), ("base", "sharper"), ("alike", "base")]
    claims = [Claim("", one, other, "eer", [(cells[one], cells[other])]) for one, other in pairs]
    manifest, measured = made.manifest(is_target), {}
    for cell, own in scores.items():
        own.save(tmp_path / "scores.csv", manifest)
        measured[cell] = ClipMeasures(manifest, "True", True, {}, 0).measure(
            tmp_path / "scores.csv"
        )
    summary = Summary(Design("clips", list(scores), "True", True, False, [], [], claims), measured)
    assert [row["verdict"] for row in summary.differences()[::2]] == ["holds", "fails", "undecided"]
    assert summary.ranking()[0]["system"] == "sharper"


def test_test_labels_cannot_influence_self_training():
    labels = np.resize(["hum", "whistle", "knock"], 60)
    clips = [
        Asst().front_end.extract("spectra", made.take(kind, seed))
        for seed, kind in enumerate(labels)
    ]
    fold = Fold(np.arange(24), np.arange(24, 60))

    def scores(all_labels, **settings):
        manifest = made.manifest(all_labels)
        model = fit_classifier(
            describe(Asst(**settings)), Dataset(manifest, [clips]).subset(fold.train)
        )
        return score_folds([model], Folds([fold], manifest, manifest), clips, 0).values

    np.testing.assert_array_equal(scores(labels), scores(np.r_[labels[:24], labels[:23:-1]]))
    assert not np.allclose(scores(labels), scores(labels, self_training=False))


def test_calibration_recovers_the_true_posterior():
    is_target = np.arange(8000) % 2
    margins = np.random.default_rng(0).standard_normal(8000) + 2 * is_target - 1
    scores = 7 * np.c_[-margins, margins]
    slope, thresholds = calibration(scores, is_target)
    found = softmax(slope * scores)[:, 1]
    np.testing.assert_allclose(found, 1 / (1 + np.exp(-2 * margins)), atol=0.02)
    assert np.mean(found[is_target == 0] >= thresholds[1]) == pytest.approx(0.01, abs=0.001)


@given(st.sampled_from(["shuffled", "sorted"]), st.integers(0, 99))
def test_adaptation_is_scored_on_groups_that_it_did_not_hear(order, seed):
    groups = np.random.default_rng(seed).integers(20, size=60)
    manifest = made.manifest(groups % 4, groups)
    first, second = stream_halves(manifest, np.arange(60), order, seed)
    assert sorted([*first, *second]) == list(range(60))
    assert not set(groups[first]) & set(groups[second])
    assert (max(groups[first] % 4) <= min(groups[second] % 4)) == (order == "sorted")
