import dataclasses

import made
import pytest
from pydantic import BaseModel

from earmark.errors import EarmarkError
from earmark.methods.registry import method_class
from earmark.study import config
from earmark.study.fingerprints import code_digest
from earmark.study.plan import Plan

VALID = """
corpora:
  c: {generate: screams, target: scream}
noises:
  n: {generate: babble}
experiments:
  e: {corpus: c, systems: [sep, mfcc], test: [clean, n_0dB]}
"""


def plan(tmp_path, text, **overrides):
    (tmp_path / "study.yaml").write_text(text)
    return Plan([tmp_path / "study.yaml"], overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALID + "sead: 1", "sead: unknown key 'sead'. Did you mean 'seed'"),
        (VALID.replace("target", "targit"), "corpora.c.targit: .* Did you mean 'target'"),
        (VALID.replace("test:", "split: {shot: 3}, test:"), "Did you mean 'shots'"),
        (VALID + "front_end: {hops: 1}", "Did you mean 'hop'"),
        (VALID + "systems: {sep: {sigmaa: 1}}", "systems.sep.sigmaa: .* Did you mean 'sigma'"),
        (VALID + "systems: {sep: {C: -1}}", "systems.sep.C: .* greater than 0"),
        (VALID + "systems: {a: {fuse: [a, sep]}}", "built from itself"),
        (VALID.replace("mfcc", "mfc"), "Did you mean 'mfcc'"),
        (VALID.replace("n_0dB", "wind_0dB"), "unknown noise 'wind'"),
        (VALID.replace("n_0dB", "rt60_99s"), "no simulated room has that RT60"),
        (VALID.replace("target: scream", "target: screem"), "Did you mean 'scream'"),
        (VALID.replace("  e:", "  a/b:"), "Rename it"),
        (VALID.replace("  e:", "  work:"), "uses this name"),
        (VALID + "noises: {}", "line 8: the key 'noises' appears twice"),
        (VALID + "\tseed: 1", "line 8"),
        (VALID + "version: 2", "Upgrade"),
        (
            VALID.replace("test:", "claims: [{claim: x, better: sep, than: gfcc}], test:"),
            "unknown system 'gfcc'",
        ),
    ],
    ids=range(17),
)
def test_faults_name_the_key_and_the_remedy(tmp_path, text, message):
    with pytest.raises(EarmarkError, match=message):
        plan(tmp_path, text)


def test_overrides_arrive_as_text_and_are_typed(tmp_path):
    found = plan(tmp_path, VALID, systems={"sep": {"beta": "1e-3", "C": "2"}})
    assert (found.systems["sep"].spec["beta"], found.systems["mfcc"].spec["C"]) == (1e-3, 1)


def test_hierarchical_fusion_follows_equations_2_and_3(tmp_path):
    found = plan(
        tmp_path,
        VALID + "systems: {score_fusion: {weight: 0.25}, hierarchical_fusion: {weight: 0.2}}",
    )
    assert found.systems["hierarchical_fusion"].trained == pytest.approx(
        {"sep": 0.2, "mfcc": 0.2, "gfcc": 0.6}
    )


def test_the_public_study_never_trains_in_its_unseen_noises():
    public = Plan([made.CHECKOUT / "configs/public.yaml"])
    seen = {cell.test for design in public.designs.values() for cell in design.seen}
    assert "babble_-5dB" in seen
    assert not any(test.startswith(("factory", "bar_", "traffic")) for test in seen)
    assert [len(public.designs[name].cells) for name in ("scream_features", "scream_noise")] == [
        25,
        25,
    ]


def test_the_manual_names_every_key():
    manual = (made.CHECKOUT / "docs/config.md").read_text()
    models = [
        one for one in vars(config).values() if isinstance(one, type) and issubclass(one, BaseModel)
    ]
    classes = [config.FrontEnd, config.Split, *map(method_class, ("sep", "asst", "robust"))]
    keys = {key for model in models for key in model.model_fields}
    keys |= {field.name for one in classes for field in dataclasses.fields(one)}
    assert {key for key in keys if f"`{key}`" not in manual} == set()


def test_a_code_digest_follows_imports_written_in_any_style(tmp_path, monkeypatch):
    sources = {
        "script": "def f():\n    from earmark.a import x  # late\n",
        "earmark/a": "from earmark import (\n    b,\n    c,\n)\nfrom earmark import d, e\n",
        **dict.fromkeys([f"earmark/{name}" for name in "bcdez"], ""),
    }

    def digest(edited):
        root = tmp_path / f"with {edited}"
        monkeypatch.setattr("earmark.study.fingerprints._SOURCE_ROOT", root)
        (root / "earmark").mkdir(parents=True)
        for name, text in sources.items():
            (root / f"{name}.py").write_text(text + "# edit" * (name == f"earmark/{edited}"))
        return code_digest(root / "script.py")

    original = digest("nothing")
    assert [name for name in "abcdez" if digest(name) != original] == list("abcde")
