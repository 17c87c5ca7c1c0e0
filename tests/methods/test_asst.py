import made
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight

from earmark.features.front_end import FrontEnd
from earmark.features.spectra import mfcc, with_deltas
from earmark.methods.asst import proximal
from earmark.methods.asst.fisher import best_grouping, discriminative_filter, equal_length_subbands
from earmark.methods.asst.tree import Asst


def spectra(bands, seed):
    """Noise spectra of unequal lengths, each lifted in its own bands."""
    rng = np.random.default_rng(seed)
    clips = [rng.rayleigh(size=(rng.integers(12, 30), 257)).astype(np.float32) for _ in bands]
    for clip, own in zip(clips, bands, strict=True):
        for first in np.atleast_1d(own):
            clip[:, first : first + 12] *= 4
    return clips


def problem(count, seed):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((count, 9)), np.r_[1, -1, rng.choice([1, -1], count - 2)]


@given(st.integers(2, 60), st.floats(0.01, 100), st.integers(0, 99))
def test_the_proximal_svm_is_ridge_regression(count, nu, seed):
    vectors, signs = problem(count, seed)
    extended = proximal.extend(vectors)
    oracle = Ridge(1 / nu, fit_intercept=False).fit(
        extended, signs, compute_sample_weight("balanced", signs)
    )
    np.testing.assert_allclose(
        proximal.solve(proximal.moments(extended, signs), nu), oracle.coef_, atol=1e-6
    )


@given(st.lists(st.integers(0, 40), max_size=5), st.integers(0, 99))
def test_incremental_training_equals_batch_training(cuts, seed):
    vectors, signs = problem(40, seed)
    extended = proximal.extend(vectors)
    batches = np.split(np.arange(40), sorted(cuts))
    grown = sum(proximal.moments(extended[rows], signs[rows]) for rows in batches)
    whole = proximal.moments(extended, signs)
    np.testing.assert_allclose(proximal.solve(grown, 1.0), proximal.solve(whole, 1.0), atol=1e-9)


def test_a_constant_filter_leaves_the_cepstra_unchanged():
    clip = FrontEnd().extract("spectra", made.take("hum", 0))
    plain = mfcc(clip, FrontEnd())
    np.testing.assert_allclose(mfcc(clip * 0.02, FrontEnd()), plain, atol=1e-4)
    plain = with_deltas(plain, FrontEnd())
    summary = Asst().summarise([clip], np.full((1, 257), 0.37, np.float32))[0, 0]
    np.testing.assert_allclose(summary, np.r_[plain.mean(axis=0), plain.std(axis=0)], atol=1e-4)


@pytest.mark.parametrize("bands", [4, 26, 41])
def test_each_filter_gives_the_mfccs_of_the_filtered_spectra(bands):
    front_end = FrontEnd(mel_bands=bands, coefficients=3)
    clip = front_end.extract("spectra", made.take("knock", 0))
    filters = np.random.default_rng(0).uniform(0.1, 2, (3, 257)).astype(np.float32)
    summaries = Asst(front_end=front_end).summarise([clip], filters)[:, 0]
    for summary, weights in zip(summaries, filters, strict=True):
        plain = with_deltas(mfcc(clip * weights, front_end), front_end)
        np.testing.assert_allclose(summary, np.r_[plain.mean(axis=0), plain.std(axis=0)], atol=1e-4)


def test_a_planted_band_is_found():
    clips = spectra([[20, 100]] * 20 + [[20]] * 20, 0)
    weights = discriminative_filter(equal_length_subbands(clips, 64), np.arange(40) < 20, 0.5)
    assert set(np.argsort(weights)[-12:]) == set(range(100, 112))
    assert weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("exhaustive_up_to", [2, 6])
def test_the_search_finds_a_planted_grouping(exhaustive_up_to):
    def merits(groupings):
        return [-len(set(grouping) ^ {1, 3}) for grouping in groupings]

    assert set(best_grouping(range(6), merits, exhaustive_up_to)) == {1, 3}


@pytest.mark.parametrize("structure", ["tree", "pairs"])
def test_ten_classes_are_told_apart(structure):
    labels = np.arange(60) % 10
    system = Asst(structure=structure).fit(spectra(5 + 22 * labels, 0), labels)
    assert len(system.sides_) == (9 if structure == "tree" else 45)
    assert (system.predict(spectra(5 + 22 * labels, 1)) == labels).mean() > 0.9


def test_self_training_scores_before_it_learns_and_stays_balanced():
    labels = np.arange(30) % 3
    system = Asst(confidence_quantile=0).fit(spectra(20 + 60 * labels, 0), labels)
    before = {name: array.copy() for name, array in system.learned().items()}
    stream = spectra(20 + 60 * np.r_[labels, [0] * 30], 1)
    accepted = np.zeros(3, int)
    scores = np.array(list(system.self_train(stream, system.moments_.copy(), accepted)))
    np.testing.assert_array_equal(list(system.score_stream(iter(stream))), scores)
    static = system.decision_function(stream)
    np.testing.assert_allclose(scores[:10], static[:10])
    assert not np.allclose(scores[10:], static[10:])
    assert accepted.min() > 0
    assert np.ptp(accepted) <= 1
    np.testing.assert_equal(system.learned(), before)
