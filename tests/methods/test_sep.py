import made
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from earmark.corpus.folds import assign_folds
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import Folds, cross_validation
from earmark.errors import EarmarkError
from earmark.experiment.clip_task import score_folds
from earmark.methods.dataset import Dataset
from earmark.methods.sep import svm
from earmark.methods.sep.partitioning import Sep, memberships, partition_vectors
from earmark.methods.system import describe
from earmark.model.training import fit_classifier
from earmark.scoring.error_rates import detection_errors


def assert_matches_svc(count, share, penalty, seed):
    rng = np.random.default_rng(seed)
    positive = np.arange(count) < max(1, share * count)
    vectors = (rng.standard_normal((count, 6)) + positive[:, None]).astype(np.float32)
    vectors[-1] = vectors[0]  # one point under both labels
    dual, bias = svm.fit_svm(vectors, positive, 0.3, penalty)
    oracle = SVC(gamma=0.3, C=penalty, tol=1e-6).fit(vectors, positive)
    found, expected = (
        rbf_kernel(vectors, vectors, gamma=0.3) @ dual,
        oracle.decision_function(vectors),
    )
    # With every coefficient at a bound, a whole range of biases is optimal.
    if np.any((dual != 0) & (np.abs(dual) < penalty * 0.999)):
        assert bias == pytest.approx(oracle.intercept_[0], abs=2e-3)
    np.testing.assert_allclose(found, expected - oracle.intercept_[0], atol=2e-3)


@given(
    st.integers(4, 300), st.floats(0.05, 0.7), st.sampled_from([0.1, 1.0, 20.0]), st.integers(0, 99)
)
def test_the_svm_matches_svc(count, share, penalty, seed):
    assert_matches_svc(count, share, penalty, seed)


def test_the_solvers_exponential_is_numpys_and_never_exceeds_one():
    exponents = np.linspace(-100, 0.01, 100_001, dtype=np.float32)
    svm._exponentiate(found := exponents.copy())
    np.testing.assert_allclose(found, np.exp(exponents.clip(max=0)), rtol=1e-5, atol=1e-25)
    assert found.max() == 1


def test_the_svm_matches_svc_when_the_working_set_overflows(monkeypatch):
    monkeypatch.setattr(svm, "_LARGEST_WORKING_SET", 600)
    assert_matches_svc(5000, 0.3, 1.0, 0)


@given(st.integers(1, 60), st.integers(1, 5), st.integers(1, 4))
def test_each_repeat_splits_the_frames_evenly(frames, partitions, repeats):
    data = np.random.default_rng(0).standard_normal((frames, 3), np.float32)
    numbers, used = memberships(frames, partitions, repeats, 0), min(partitions, frames // 2)
    members = np.array([(numbers == one).any(axis=1) for one in range(numbers.max() + 1)])
    assert members[0].all()
    assert len(members) == (1 + repeats * used if used > 1 else 1)
    if used > 1:
        assert (members[1:].reshape(repeats, used, frames).sum(axis=1) == 1).all()
        assert np.ptp(members[1:].sum(axis=1)) <= 1
    expected = [np.r_[data[own].mean(axis=0), data[own].std(axis=0)] for own in members]
    np.testing.assert_allclose(partition_vectors(data, partitions, repeats, 0), expected, atol=2e-3)


@pytest.mark.parametrize(("beta", "norm"), [(0, "l2"), (0.1, "l1")])
def test_normalisation_follows_equations_1_4_and_5(beta, norm):
    rng = np.random.default_rng(0)
    frames = (rng.standard_normal((2000, 72)) @ rng.standard_normal((72, 72)) + 3) * np.repeat(
        [1, 0.01], 36
    )
    system = Sep(beta=beta, norm=int(norm[1])).fit(
        np.split(frames.astype(np.float32), 20), [0, 1] * 10
    )
    weighted = frames / np.repeat(np.sqrt(frames.var(axis=0).reshape(2, 36).sum(axis=1)), 36)
    pca = PCA(36).fit(weighted)
    scales = np.sqrt(pca.explained_variance_ + beta * pca.explained_variance_[0])
    expected = normalize(pca.transform(weighted) / scales, norm)
    np.testing.assert_allclose(
        np.abs(system.normalise(frames.astype(np.float32))), np.abs(expected), atol=2e-3
    )


def test_shuffled_labels_score_at_chance_and_true_ones_do_not():
    rng = np.random.default_rng(0)
    groups = np.arange(400) // 2
    truth = groups % 2
    # Each group has a voice of its own, which any leak across the split would recognise.
    voices = rng.standard_normal((200, 72)) + np.arange(200)[:, None] % 2
    clips = [(voices[group] + rng.standard_normal((24, 72))).astype(np.float32) for group in groups]

    def eer(labels):
        manifest = Manifest(assign_folds(made.manifest(labels, groups).clips, 4, 0))
        folds, data = (
            cross_validation(manifest, manifest.column("fold")),
            Dataset(manifest, [clips]),
        )
        models = (fit_classifier(describe(Sep()), data.subset(fold.train)) for fold in folds)
        scores = score_folds(models, Folds(folds, manifest, manifest), clips, 0)
        return detection_errors(scores.margin("1"), labels[scores.rows] == 1, np.ones((400, 1)))[
            "eer"
        ][0]

    assert eer(truth) < 0.05
    assert 0.4 < eer(rng.permutation(200)[groups] % 2) < 0.6


def test_a_solver_that_cannot_converge_stops_and_says_so(monkeypatch):
    monkeypatch.setattr(svm, "_MOST_ROUNDS", 2)
    monkeypatch.setattr(svm, "_MOST_WORKING_SETS", 2)
    monkeypatch.setattr(svm, "_TOLERANCE", -1.0)
    vectors = np.random.default_rng(0).standard_normal((40, 3)).astype(np.float32)
    with pytest.raises(EarmarkError, match="did not converge"):
        svm.fit_svm(vectors, np.arange(40) % 2 == 0, 1.0, 1.0)
