"""Users' classifiers and features, and fusing systems whose scores differ in scale."""

import json
import sys
from functools import partial

import made
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from earmark.corpus.splits import Fold
from earmark.errors import EarmarkError
from earmark.experiment.clip_task import read_spreads, write_spreads
from earmark.features.front_end import FrontEnd
from earmark.features.vectors import configured_extractor, vectors
from earmark.methods.dataset import Dataset
from earmark.methods.duration import Duration
from earmark.methods.fusion import Fusion, held_out_spread
from earmark.methods.own import OwnClassifier, build_any
from earmark.methods.system import METHODS, Training, describe
from earmark.model.model import Model
from earmark.study.digests import source_digest

MINE = """
import numpy as np
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

KEPT = SGDClassifier(warm_start=True)

def pipeline(alpha=1.0):
    return make_pipeline(SGDClassifier(alpha=alpha))

def kept():
    return KEPT

def search():
    return GridSearchCV(LogisticRegression(), {"alpha": [1]}, cv=GroupKFold(2))

def broken():
    return {}["key"]

def drawn(signal):
    return np.random.rand(3) * signal.std()

def piped_search():
    return make_pipeline("passthrough", search())

class Plain:
    def __init__(self, columns=1, value=0.0):
        self.columns, self.value = columns, value
    def fit(self, X, y):
        pass
    def predict_proba(self, X):
        return np.full((len(X), self.columns), self.value)
"""


@pytest.fixture
def folders(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield [str(tmp_path)]
    sys.modules.pop("mine", None)


def points(classes, count=30):
    labels = np.resize(list(classes), count)
    noise = np.random.default_rng(0).normal(size=(count, 4))
    return (noise + np.searchsorted(list(classes), labels)[:, None]).astype(np.float32), labels


def own_scores(method, classes, folders=(), seed=0, **settings):
    rows, labels = points(classes)
    system = OwnClassifier(method=method, settings=settings, folders=folders, seed=seed)
    return system.fit(rows[:, None], labels).decision_function(rows[:, None])


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_scores_are_the_classifiers_own_whichever_kind_it_gives(classes):
    rows, labels = points(classes)
    rows = rows.astype(float)
    probabilities = GaussianNB().fit(rows, labels).predict_proba(rows)
    np.testing.assert_allclose(own_scores("sklearn.naive_bayes:GaussianNB", classes), probabilities)
    margins = SVC(class_weight={"b": 9}).fit(rows, labels).decision_function(rows)
    np.testing.assert_allclose(
        own_scores(
            "sklearn.svm:SVC", classes, class_weight={"b": 9}, decision_function_shape="ovo"
        ),
        np.c_[-margins, margins] if len(classes) == 2 else margins,
    )


def test_settings_and_seeds_reach_into_a_pipeline_and_no_training_carries_over(folders):
    scores = partial(own_scores, "mine:pipeline", "ab", folders)
    np.testing.assert_array_equal(scores(alpha=0.1), scores(sgdclassifier__alpha=0.1))
    assert not np.allclose(scores(), scores(alpha=0.1))
    assert not np.allclose(scores(), scores(seed=1))
    np.testing.assert_array_equal(*(own_scores("mine:kept", "ab", folders) for _ in range(2)))


@pytest.mark.parametrize("method", ["mine:search", "mine:piped_search"])
def test_a_search_is_given_the_groups(folders, method):
    rows, labels = points("abc")
    expected = LogisticRegression().fit(rows.astype(float), labels).decision_function(rows)
    np.testing.assert_allclose(own_scores(method, "abc", folders), expected)


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("mine:broken", {}, r"mine\.py, line 19: calling mine:broken raised KeyError"),
        ("mine:pipline", {}, r"mine\.py: .* Did you mean 'pipeline'"),
        ("mine:KEPT", {}, "KEPT is an object, .* function that returns it"),
        ("sklearn.svm:SVC", {"gama": 1}, "Did you mean 'gamma'"),
        ("sklearn.svm:SVC", {"C": -1}, "^training sklearn.svm:SVC raised .* 'C' parameter"),
        ("sklearn.svm:SVR", {}, "neither decision_function nor predict_proba"),
        ("fractions:Fraction", {}, "which is no classifier"),
        ("mine:Plain", {"columns": 2}, r"the shape \(30, 2\) for 30 clips of 3 classes"),
        ("mine:Plain", {"columns": 3, "value": np.nan}, "NaN or infinite scores"),
    ],
)
def test_a_classifiers_faults_are_named(folders, method, settings, message):
    with pytest.raises(EarmarkError, match=message):
        own_scores(method, "abc", folders, **settings)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda signal: signal[:3] * np.nan, "on short, returned NaN"),
        (lambda signal: [1e300], "NaN or infinite"),
        (lambda signal: signal, r"\(100,\) for short, and \(200,\) for long"),
        (lambda signal: signal.reshape(4, -1), r"\(4, 100\) for a longer clip.*need `\.T`"),
        (lambda signal: np.ones((1, 2) if len(signal) > 100 else 2), r"\(2,\) for short"),
        (lambda signal: np.ones((0, 3)), r"the shape \(0, 3\)"),
        (lambda signal: np.ones((1, 2, 3)), r"the shape \(1, 2, 3\)"),
        (lambda signal: None, "returned NoneType"),
        (lambda signal: [[1], [1, 2]], "returned list"),
        (np.fft.fft, "returned complex"),
        (lambda signal: sys.exit(3), r"test_own\.py, line \d+: f, on short, raised SystemExit"),
    ],
)
def test_the_faults_of_features_are_named(function, message):
    with pytest.raises(EarmarkError, match=message):
        list(vectors(function, "f", [("short", np.ones(100)), ("long", np.ones(200))]))


def test_a_clip_of_one_frame_is_pooled_like_the_rest():
    clips = [("a", np.array([1.0, 2])), ("b", np.array([1.0, 2, 3, 8]))]
    found = np.concatenate(list(vectors(lambda signal: signal.reshape(-1, 2), "f", clips)))
    assert found.tolist() == [[1, 2, 0, 0], [2, 5, 1, 3]]


def test_features_depend_on_the_seed_but_not_on_gain_or_order(folders):
    signal = made.take("hum", 0)
    extract, other = (
        configured_extractor("mine:drawn", FrontEnd(), folders, seed) for seed in (0, 1)
    )
    np.testing.assert_allclose(extract(signal), extract(signal / 50), rtol=1e-5)
    assert not np.allclose(extract(signal), other(signal))


def test_robust_is_indifferent_to_the_units_of_a_users_features():
    rows, labels = points("abc")
    spec = describe(METHODS["robust"]()) | {"features": "mine:bands"}
    plain, tiny = (
        build_any(spec, []).fit(clips, labels).decision_function(clips)
        for clips in (rows[:, None], rows[:, None] * [1e-7, 1e-4, 1, 1e4])
    )
    np.testing.assert_allclose(plain, tiny, atol=1e-2)


def test_a_digest_follows_the_users_imports_and_no_other_file(tmp_path):
    sources = {
        "lab/__init__": "",
        "lab/main": "import numpy, missing\nfrom . import near\ndef f():\n    import bare.late\n",
        "lab/near": "from .deep.er import name\nfrom lab import main\n",
        "lab/deep/er": "from beside import *\n",
        **dict.fromkeys(["bare/late", "beside", "lab/unused", "unused"], ""),
    }

    def digest(edited):
        root = tmp_path / f"with {edited}"
        for name, text in sources.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / f"{name}.py").write_text(text + "# edit" * (name == edited))
        return source_digest("lab.main:f", [str(root)])

    original = digest("nothing")
    assert [name for name in sources if digest(name) == original] == ["lab/unused", "unused"]


@pytest.mark.parametrize(
    "change",
    [
        {"method": "mine:Plain", "features": "mine:drawn", "settings": {}},
        {"features": "mine:drawn"},
        {"method": "fusion", "weights": [1], "parts": [{"method": "mine:Plain", "front_end": {}}]},
    ],
)
def test_no_header_makes_a_model_import_outside_code(change, folders, tmp_path):
    sys.path += folders
    file = tmp_path / "model.npz"
    Model(Duration().fit([np.ones((2, 1)), np.ones((9, 1))], ["a", "b"])).save(file)
    with np.load(file) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    header["system"] |= change
    np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(EarmarkError):
        Model.load(file)
    assert "mine" not in sys.modules


def test_spread_is_that_of_groups_held_out():
    """A nearest neighbour is sure of the groups that it knows, and of no others."""
    rows, _ = points("ab", 40)
    groups = np.tile(np.arange(40), 3)
    training = Training(rows[groups, None], np.array(list("aabb" * 10))[groups], groups, groups)
    settings = {"n_neighbors": 30, "weights": "distance"}
    untrained = partial(
        OwnClassifier, method="sklearn.neighbors:KNeighborsClassifier", settings=settings
    )
    assert untrained().fit(*training).decision_function(training.clips).std() == 0.5
    assert 0 < held_out_spread(untrained, training, 0) < 0.25


def test_a_study_scales_as_a_deployed_fusion_does_and_never_reads_the_test_side(tmp_path):
    labels = list("ab" * 10)
    clips = [np.ones((5 + 7 * (row % 2) + row % 5, 1)) for row in range(16)]
    dataset = Dataset(made.manifest(labels), [clips])  # the last four have no features
    fold = Fold(np.arange(16), np.arange(16, 20))
    write_spreads(tmp_path / "spreads.csv", dataset, [fold], (1, 1), Duration, 0)
    fusion = Fusion(parts=[describe(Duration())], weights=[1.0], standardise=True)
    Model(fusion.fit_dataset(dataset.subset(fold.train))).save(tmp_path / "model")
    np.testing.assert_allclose(
        Model.load(tmp_path / "model").system.decision_function(clips),
        Duration().fit(clips, labels[:16]).decision_function(clips)
        / read_spreads([tmp_path / "spreads.csv"])["1"],
    )
