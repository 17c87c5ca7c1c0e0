"""A study measures what ships: its folds give the labels and events that the commands give."""

import made
import numpy as np
import pytest

import earmark

METHODS = ["robust", "sep", "asst"]
EFFORT = 0.12


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Train on one corpus and test on another, so that the commands can be given the same."""
    folder = tmp_path_factory.mktemp("agreement")
    made.annotated_folder(folder / "days", count=3)
    made.annotated_folder(folder / "later", count=3, first=10)
    made.write(folder / "fan.wav", made.noise(4, seed=5))
    for seed in range(24):  # blends, on which any difference in handling would change a label
        blend = seed / 8 * made.sound("hum", seed) + made.sound("whistle", seed)
        made.write(folder / "blends" / ("hum", "whistle")[seed < 8] / f"{seed}.wav", blend / 4)
    systems = {method: {"noises": ["fan"]} for method in METHODS}
    systems["robust"]["finder"] = {"name": "network", "effort": EFFORT}
    experiments = {
        name: {"corpus": "days", "systems": METHODS, "split": {"test_corpus": name}}
        for name in ("later", "blends")
    }
    corpora = {name: name for name in ("days", *experiments)}
    config = {"corpora": corpora, "noises": {"fan": "fan.wav"}, "systems": systems}
    made.save_config(folder, config | {"experiments": experiments})
    targets = [f"{name}/metrics.csv" for name in experiments] + ["deploy/days/sep.earmark"]
    made.earmark("run", *(f"results/study/{target}" for target in targets), cwd=folder)
    return folder


@pytest.fixture(scope="module", params=METHODS)
def trained(request, folder):
    method = request.param
    options = {"method": method, "effort": EFFORT if method == "robust" else None}
    return method, earmark.train(folder / "days", noise=folder / "fan.wav", **options)


def output(folder, kind, tested, method):
    path = f"results/study/work/{kind}/days/tested_on_{tested}/{method}/augmented/clean.csv"
    return made.rows(folder / path)


def test_the_study_and_predict_give_the_same_labels(folder, trained):
    method, model = trained
    rows = output(folder, "scores", "blends", method)
    found = earmark.predict(model, [folder / "blends" / row["path"] for row in rows])
    assert [one.label for one in found] == [row["predicted"] for row in rows]
    scores = np.array([[float(row[f"score_{label}"]) for label in model.classes] for row in rows])
    np.testing.assert_allclose(
        [list(one.scores.values()) for one in found], model.calibrated(scores), atol=2e-3
    )


def test_the_study_detect_and_evaluate_give_the_same_events(folder, trained):
    method, model = trained
    reported = [
        (row["recording"], float(row["onset"]), float(row["offset"]), row["label"])
        for row in output(folder, "detections", "later", method)
        if row["kind"] == "candidate" and float(row["score"]) >= float(row["threshold"])
    ]
    detected = [
        (event.path.rpartition("/")[2], round(event.onset, 4), round(event.offset, 4), event.label)
        for event in earmark.detect(model, folder / "later")
    ]
    assert sorted(reported) == sorted(detected) != []
    metrics = made.rows(folder / "results/study/later/metrics.csv")
    studied = {row["metric"]: float(row["value"]) for row in metrics if row["system"] == method}
    evaluated = earmark.evaluate(model, folder / "later").scores.iloc[-1]
    for name in ("precision", "recall", "f1", "found", "false_alarms_per_hour"):
        assert evaluated[name] == pytest.approx(studied[name], abs=1e-5)


def test_no_cost_is_given_for_a_classifier_that_does_not_detect(folder):
    clips, events = (
        [row["system"] for row in made.rows(folder / f"results/study/{name}/cost.csv")]
        for name in ("blends", "later")
    )
    assert (clips, events) == (METHODS, ["sep", "asst"])


def test_deploy_and_train_make_the_same_model(folder):
    deployed = earmark.Model.load(folder / "results/study/deploy/days/sep.earmark")
    model = earmark.train(folder / "days", method="sep", noise=folder / "fan.wav")
    assert deployed.background == model.background == ["background"]
    assert deployed.thresholds == pytest.approx(model.thresholds, abs=1e-3)
    one, other = (earmark.predict(own, folder / "blends") for own in (deployed, model))
    assert [each.scores for each in one] == [pytest.approx(each.scores, abs=2e-3) for each in other]
