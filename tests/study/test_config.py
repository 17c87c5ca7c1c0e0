import dataclasses

import made
import pytest
from pydantic import BaseModel

from earmark.errors import EarmarkError
from earmark.methods.system import METHODS
from earmark.study import config
from earmark.study.digests import code_digest
from earmark.study.layout import RESERVED_NAMES, Layout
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
        (VALID + "systems: {sep: {sweep: {C: 1}}}", "systems.sep.sweep.C: give a list"),
        (VALID + "systems: {sep: {sweep: [C]}}", "systems.sep.sweep: give each setting a list"),
        (VALID + "systems: {sep: {sweep: {C: [1, -1]}}}", "sep-C=-1.C: .* greater than 0"),
        (VALID + "systems: {sep: {sweep: {C: [0.1, 0.10]}}}", "sep-C=0.1 twice"),
        (VALID + f"systems: {{sep: {{sweep: {{seed: {[*range(101)]}}}}}}}", "101 combinations"),
        (
            VALID + "systems: {sep: {sweep: {C: [2]}}, a: {fuse: [sep, mfcc]}}",
            "one of its variants, such as sep-C=2",
        ),
        (VALID + "systems: {a: {method: 'absent:f'}}", "systems.a.method: .* Put absent.py in"),
        (VALID + "systems: {a: {method: 'mine.py:'}}", "Write module:name"),
        (VALID + "systems: {robust: {features: cepstrum}}", "Did you mean 'cepstra'"),
        (VALID + "systems: {sep: {features: descriptor}}", "sep has its own"),
        (VALID + "systems: {robust: {features: cepstra}, a: {adapt: robust}}", "cannot adapt"),
        (
            VALID.replace("test: [clean, ", "detection: {}, test: [")
            + "systems: {sep: {method: 'sklearn.svm:SVC'}}",
            "sep cannot look for events",
        ),
        (
            VALID.replace("babble", "babble, held_out: true")
            + "systems: {gfcc: {train: n_0dB}, sep: {fuse: [mfcc, gfcc]}}",
            "n is held out",
        ),
        (VALID.replace("mfcc", "mfc"), "Did you mean 'mfcc'"),
        (VALID.replace("n_0dB", "wind_0dB"), "unknown noise 'wind'"),
        (VALID.replace("n_0dB", "rt60_99s"), "no simulated room has that RT60"),
        (VALID.replace("target: scream", "target: screem"), "Did you mean 'scream'"),
        (VALID.replace("  e:", "  a/b:"), "Rename it"),
        (VALID.replace("  e:", "  work:"), "uses this name"),
        (VALID + "noises: {}", "line 8: the key 'noises' appears twice"),
        (VALID + "\tseed: 1", "line 8"),
        (VALID + "version: 2", "Upgrade"),
        (VALID + "#" * 10**6, "1 MB at most"),
        (VALID + "front_end: {frame: 128, hop: 64, mel_bands: 80}", "holds no FFT bin"),
        (VALID + "systems: {sep: {finder: enrgy}}", "Did you mean 'energy'"),
        (VALID + "systems: {sep: {noises: [m]}}", "systems.sep.noises: unknown noise 'm'"),
        (VALID.replace("test:", "detection: {}, test:"), "Name one in every test condition"),
        (VALID.replace("test:", "task: event, test:"), "task: .*'clips' or 'events', not 'event'"),
        (
            VALID.replace("babble", "babble, held_out: true").replace("test:", "train:"),
            "n is held out",
        ),
        (
            VALID.replace(
                "test:", "claims: [{claim: x, better: sep, than: mfcc, metric: f1}], test:"
            ),
            "uses f1, but this experiment has only eer",
        ),
        (
            VALID.replace("test:", "claims: [{claim: x, better: sep, than: gfcc}], test:"),
            "unknown system 'gfcc'",
        ),
    ],
    ids=lambda value: value[-24:],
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


def test_a_sweep_equals_its_variants_written_out(tmp_path):
    systems = """systems:
  sep: {finder: network, sweep: {front_end: {hop: [64, 128]}, C: [1e-1, 2], finder.effort: [0.5]}}
  written: {method: sep, C: 2, front_end: {hop: 64}, finder: {name: network, effort: 0.5}}
"""
    found, name = plan(tmp_path, VALID + systems), "sep-C=2-finder.effort=0.5-front_end.hop=64"
    design, written = found.designs["e"], found.systems["written"]
    assert found.systems[name] == dataclasses.replace(written, trained={name: 1})
    assert {cell.system for cell in design.cells} == {*design.sweeps, "mfcc"}
    assert list(design.sweeps.values()) == [
        {"of": "sep", "settings": {"C": c, "finder.effort": 0.5, "front_end.hop": hop}}
        for c in (0.1, 2)
        for hop in (64, 128)
    ]


def test_a_swept_finder_keeps_both_its_name_and_its_settings(tmp_path):
    systems = {"sep": {"finder": {"effort": 0.5}, "sweep": {"finder": ["network"]}}}
    finder = plan(tmp_path, VALID, systems=systems).systems["sep-finder=network"].finder
    assert (finder["finder"], finder["effort"]) == ("network", 0.5)
    systems = {"robust": {"sweep": {"finder": ["energy"], "finder.effort": [0.5]}}}
    with pytest.raises(EarmarkError, match="unknown key 'effort'"):
        plan(tmp_path, VALID, systems=systems)


def test_a_classifiers_settings_may_spell_null_as_python_does(tmp_path):
    text = "systems: {own: {method: sklearn.svm:SVC, a: None, b: none, c: null}}"
    settings = plan(tmp_path, VALID + text).systems["own"].spec["settings"]
    assert settings == {"a": None, "b": "none", "c": None}


def test_a_claim_about_a_sweep_is_checked_for_each_variant(tmp_path):
    claims = """claims: [{claim: x, better: sep@clean, than: mfcc},
        {claim: y, better: sep-C=2, than: sep}], test:"""
    found = plan(tmp_path, VALID.replace("test:", claims) + "systems: {sep: {sweep: {C: [1, 2]}}}")
    assert [claim[:3] for claim in found.designs["e"].claims] == [
        ("x", "sep-C=1@clean", "mfcc"),
        ("x", "sep-C=2@clean", "mfcc"),
        ("y", "sep-C=2", "sep-C=1"),
    ]


@pytest.mark.parametrize(
    ("module", "source", "message"),
    [("mine", "\ndef f(:", r"mine\.py, line 2"), ("signal", "", r"signal\.py: .* Rename it")],
)
def test_a_module_that_cannot_be_imported_stops_the_plan(tmp_path, module, source, message):
    (tmp_path / f"{module}.py").write_text(source)
    with pytest.raises(EarmarkError, match=message):
        plan(tmp_path, VALID, systems={"robust": {"features": f"{module}:f"}})


def test_a_fusion_keeps_each_parts_training_and_scales_all_but_variants_of_one_method(tmp_path):
    text = """systems:
  mixed: {fuse: [robust_adapted, score_fusion]}
  unlike: {fuse: [sep, duration]}
  asked: {fuse: [sep, mfcc], standardise: true}
"""
    systems = plan(tmp_path, VALID + text).systems
    assert systems.trainings("mixed", "n_0dB") == [
        ("robust", "augmented"),
        ("mfcc", "n_0dB"),
        ("gfcc", "n_0dB"),
    ]
    names = ["mixed", "unlike", "asked", "score_fusion", "hierarchical_fusion"]
    assert [name for name in names if systems[name].spec["standardise"]] == names[:3]
    assert [name for name in names if systems[name].unstorable] == ["mixed"]


def test_the_public_study_never_trains_in_its_unseen_noises():
    public = Plan([made.CHECKOUT / "configs/public.yaml"])
    seen = {cell.test for design in public.designs.values() for cell in design.seen}
    assert "babble_-5dB" in seen
    assert not any(test.startswith(("factory", "bar_", "traffic")) for test in seen)
    assert [len(public.designs[name].cells) for name in ("scream_features", "scream_noise")] == [
        25,
        25,
    ]


def test_a_system_has_noises_and_a_front_end_of_its_own_and_shares_what_it_can(tmp_path):
    systems = """systems:
  noisy: {method: robust, noises: n, front_end: {hop: 64}}
  fine: {method: sep, noises: n, front_end: {hop: 64}}
"""
    found = plan(tmp_path, VALID + systems)
    assert found.systems["noisy"].features == found.systems["robust"].features
    assert found.systems["fine"].features != found.systems["sep"].features
    assert found.systems.training_noises("noisy", "augmented") == ["n"]
    assert found.systems.training_noises("robust", "augmented") == []
    assert found.versions("fine", "augmented") == found.versions("noisy", "augmented")[:2]
    assert set(found.versions("noisy", "augmented")) & set(
        found.versions("robust", "augmented")
    ) == {"clean"}


def test_the_papers_study_keeps_just_the_experiments_of_a_paper():
    public, papers = (made.CHECKOUT / f"configs/{name}.yaml" for name in ("public", "papers"))
    of_papers = [name for name, one in Plan([public]).study.experiments.items() if one.paper]
    assert list(Plan([public, papers]).designs) == of_papers
    assert len(of_papers) == 7
    with pytest.raises(EarmarkError, match="only: unknown name 'hom'"):
        Plan([public], {"only": "hom"})


def test_a_held_out_noise_may_not_be_in_the_training_corpus():
    overrides = {"corpora": {"screams_apart": {"exclude": []}}}
    with pytest.raises(
        EarmarkError, match=r"speech is held out, but training would hear .*librispeech"
    ):
        Plan([made.CHECKOUT / "configs/public.yaml"], overrides)


def test_no_two_kinds_of_file_share_a_place():
    layout = Layout("s")
    patterns = [one for one in vars(layout).values() if "{" in one and one != layout.digests]
    patterns += layout.result_tables().values()
    patterns += map(layout.models, ("models", "detectors"))
    assert len(set(patterns)) == len(patterns)
    beside_experiments = {one.split("/")[2] for one in [*patterns, layout.log("j")]}
    assert beside_experiments == {*RESERVED_NAMES, "{experiment}"}


def test_the_manual_names_every_key():
    manual = (made.CHECKOUT / "docs/config.md").read_text()
    models = [
        one for one in vars(config).values() if isinstance(one, type) and issubclass(one, BaseModel)
    ]
    classes = [config.FrontEnd, config.Split, *(METHODS[name] for name in METHODS.offered)]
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
        monkeypatch.setattr("earmark.study.digests._SOURCE_ROOT", root)
        (root / "earmark").mkdir(parents=True)
        for name, text in sources.items():
            (root / f"{name}.py").write_text(text + "# edit" * (name == f"earmark/{edited}"))
        return code_digest(root / "script.py")

    original = digest("nothing")
    assert [name for name in "abcdez" if digest(name) != original] == list("abcde")
