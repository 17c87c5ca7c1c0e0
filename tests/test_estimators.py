"""The public estimators, under scikit-learn's own checks and tools."""

import subprocess
import sys

import made
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import earmark
from earmark.errors import EarmarkError
from earmark.estimators import AsstClassifier, Features, Frames, RobustClassifier, SepClassifier
from earmark.model.model import Model

LABELS, GROUPS = np.resize(["hum", "whistle"], 16), np.arange(16) // 2
CLIPS = [made.take(kind, seed) for seed, kind in enumerate(LABELS)]
METHODS = {
    "robust": (Features(), RobustClassifier(), "ridge"),
    "sep": (Frames(), SepClassifier(), "C"),
    "asst": (Frames("spectra"), AsstClassifier(design_frames=4), "nu"),
}


def test_robust_passes_every_check():
    outcomes = estimator_checks.check_estimator(RobustClassifier(), on_skip=None)
    assert sum(one["status"] == "passed" for one in outcomes) > 45


@pytest.mark.parametrize("kind", [Features, Frames, SepClassifier, AsstClassifier])
def test_the_others_pass_the_checks_that_feed_in_no_table(kind):
    for check in (
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_valid_tag_types,
        estimator_checks.check_mixin_order,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ):
        check(kind.__name__, kind())


@pytest.mark.parametrize("method", METHODS)
def test_each_works_in_scikit_learns_tools(method):
    transformer, classifier, setting = METHODS[method]
    features, folds = transformer.transform(CLIPS), GroupKFold(2)
    areas = cross_val_score(
        classifier, features, LABELS, groups=GROUPS, cv=folds, scoring="roc_auc"
    )
    assert areas.min() > 0.9
    search = GridSearchCV(classifier, {setting: np.array([0.5, 2])}, cv=folds, error_score="raise")
    assert search.fit(features, LABELS, groups=GROUPS).best_score_ > 0.9
    calibrated = CalibratedClassifierCV(classifier, cv=2).fit(features, LABELS)
    assert list(calibrated.predict_proba(features)[:, 1] > 0.5) == list(LABELS == "whistle")


@pytest.mark.parametrize("method", METHODS)
def test_a_pipeline_hears_files_and_arrays_as_predict_does(method, tmp_path):
    pipeline = clone(make_pipeline(*METHODS[method][:2])).fit(CLIPS, LABELS)
    fast = np.r_[np.zeros(999), made.sound("hum", 40, rate=44_100)]
    clips = [made.write(tmp_path / "clip.wav", made.take("whistle", 40)), fast]
    pipeline[0].set_params(rate=44_100)
    expected = earmark.predict(Model(pipeline[-1].system_), clips, rate=44_100)
    assert list(pipeline.predict(clips)) == ["whistle", "hum"]
    log_odds = [np.log(one.scores["whistle"] / one.scores["hum"]) for one in expected]
    np.testing.assert_allclose(pipeline.decision_function(clips), log_odds, atol=1e-4)


def test_a_dataframe_holds_a_clip_in_each_row(tmp_path):
    clips, length = [one[:4000] for one in CLIPS[:2]], Features(lambda signal: [len(signal)])
    files = [made.write(tmp_path / f"{at}.wav", clip) for at, clip in enumerate(clips)]
    for frame in (pd.DataFrame({"path": files}), pd.DataFrame(clips)):
        assert length.transform(frame).tolist() == [[4000], [4000]]


def test_frames_are_pooled_to_their_mean_and_deviation():
    pooled = [np.r_[one.mean(axis=0), one.std(axis=0)] for one in Frames().transform(CLIPS[:2])]
    np.testing.assert_allclose(Features("cepstra").transform(CLIPS[:2]), pooled, atol=1e-4)
    assert Features(lambda signal: [len(signal)]).transform(CLIPS[:1]) == [[len(CLIPS[0])]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Features().transform(CLIPS[0]), "a list of clips"),
        (lambda: Features().transform("clip.wav"), "a list of clips"),
        (lambda: Features().transform(["absent.wav"]), "absent.wav"),
        (lambda: Features("cepstrum").transform(CLIPS), "Did you mean 'cepstra'"),
        (lambda: Frames(front_end={"hops": 1}).transform(CLIPS), "Did you mean 'hop'"),
        (lambda: RobustClassifier(ridge=0).fit(np.eye(16), LABELS), "ridge: .* greater than 0"),
        (lambda: RobustClassifier().fit(Frames().transform(CLIPS), LABELS), r"Features\(\)"),
        (lambda: SepClassifier().fit(np.eye(16), LABELS), r"Frames\('cepstra'\)"),
        (lambda: AsstClassifier().fit(np.ones((16, 3, 72)), LABELS), "72 values, not 257"),
    ],
)
def test_bad_input_is_both_a_value_error_and_earmarks(call, message):
    with pytest.raises(ValueError, match=message) as raised:
        call()
    assert isinstance(raised.value, EarmarkError)


def test_predicting_does_not_import_scikit_learn():
    model = made.CHECKOUT / "tests/fixtures/format1-robust.earmark"
    code = (
        f"import sys, numpy, earmark; earmark.predict({str(model)!r}, numpy.sin(range(9999)));"
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
