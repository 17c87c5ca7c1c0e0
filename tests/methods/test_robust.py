import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from earmark.methods.robust.classifiers import Robust
from earmark.methods.robust.regression import Expansion, fit_ridge, stable_directions


def blobs(each, classes=3, seed=0):
    """Clips of one row each, around the same class means whatever the seed."""
    means = np.random.default_rng(99).normal(0, 1.5, (classes, 20))
    labels = np.repeat(np.arange(classes), each)
    rows = means[labels] + np.random.default_rng(seed).normal(size=(len(labels), 20))
    return rows.astype(np.float32)[:, None], labels


def test_with_every_point_as_a_centre_the_regression_is_exact():
    rng = np.random.default_rng(0)
    points, new = rng.normal(0, 0.4, (2, 60, 8)).astype(np.float32)
    wanted, weights = rng.normal(1, 1, (60, 2)), rng.uniform(0.5, 2, 60)
    coefficients, bias = fit_ridge(points, wanted, weights, points, 0.3)

    def with_free_bias(rows):
        return rbf_kernel(rows.astype(float), points.astype(float), gamma=1) + 1e4

    oracle = KernelRidge(alpha=0.3, kernel="precomputed")
    oracle.fit(with_free_bias(points), wanted, sample_weight=weights)
    np.testing.assert_allclose(
        Expansion(points, coefficients)(new) + bias, oracle.predict(with_free_bias(new)), atol=2e-3
    )


def test_few_centres_bound_the_model_and_still_learn_from_every_row():
    system = Robust(centres=30).fit(*blobs(900))
    clips, labels = blobs(50, seed=1)
    assert system.cost(1)[0] == 60
    assert np.mean(system.predict(clips) == labels) > 0.98


@pytest.mark.parametrize("classes", [2, 100])
def test_two_clips_a_class_are_enough(classes):
    system = Robust().fit(*blobs(2, classes))
    clips, labels = blobs(10, classes, seed=1)
    assert system.decision_function(clips).shape == (len(clips), classes)
    assert np.mean(system.predict(clips) == labels) > 0.8


def test_scores_keep_their_scale_whatever_the_amount_of_data():
    clips, labels = blobs(50, seed=1)
    for each in (10, 200):
        scores = Robust().fit(*blobs(each)).decision_function(clips)
        assert scores[np.arange(len(labels)), labels].mean() == pytest.approx(1, abs=0.25)


@pytest.mark.filterwarnings("error")
def test_identical_clips_give_a_tie():
    clips = np.ones((8, 1, 5), np.float32)
    system = Robust().fit(clips, [0, 1] * 4, [0, 1] * 4)
    np.testing.assert_allclose(system.decision_function(clips), 0, atol=1e-3)


def test_the_seed_decides_the_model_and_its_arrays_restore_it():
    clips, labels = blobs(40)
    first, again, other = (Robust(centres=20, seed=seed).fit(clips, labels) for seed in (1, 1, 2))
    restored = Robust(centres=20, seed=1)
    restored.restore(again.learned())
    np.testing.assert_array_equal(first.decision_function(clips), restored.decision_function(clips))
    assert not np.allclose(first.decision_function(clips), other.decision_function(clips))
    np.testing.assert_array_equal(clips, blobs(40)[0])


def test_stable_directions_pass_over_what_differs_between_copies():
    rng = np.random.default_rng(0)
    points = rng.normal(0, 0.1, (8, 200, 10))
    points[..., 0] += rng.normal(0, 1, 200)
    points[..., 1] += rng.normal(0, 2, (8, 200))
    points = points.reshape(-1, 10)
    originals, shuffled = np.tile(np.arange(200), 8), rng.permutation(1600)[:1400]
    assert np.abs(stable_directions(points[shuffled], originals[shuffled], 1)).argmax() == 0
    assert np.abs(stable_directions(points, np.arange(1600), 1)).argmax() == 1
