import shutil
from dataclasses import replace

import made
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark.corpus.folds import assign_folds
from earmark.corpus.ingest import ingest
from earmark.corpus.listing import CorpusSource
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import Split
from earmark.errors import EarmarkError
from earmark.parallel import CORES_VARIABLE


@pytest.fixture
def folder(tmp_path):
    return made.class_folders(tmp_path / "clips")


def test_file_order_and_thread_count_change_nothing(folder, tmp_path, monkeypatch):
    entries = CorpusSource(str(folder)).entries()
    monkeypatch.setenv(CORES_VARIABLE, "1")
    forward = ingest(entries, tmp_path / "a.npy", 4, 0).manifest
    monkeypatch.setenv(CORES_VARIABLE, "3")
    backward = ingest(entries[::-1], tmp_path / "b.npy", 4, 0).manifest
    forward.save(tmp_path / "manifest.csv")
    assert Manifest.load(tmp_path / "manifest.csv").clips == backward.clips
    assert (tmp_path / "a.npy").read_bytes() == (tmp_path / "b.npy").read_bytes()


@pytest.mark.parametrize("given_folds", [False, True])
def test_identical_audio_lands_in_one_fold(folder, tmp_path, given_folds):
    entries = CorpusSource(str(folder)).entries()
    entries = [
        replace(entry, group=f"{number}", fold=f"{number % 3}" * given_folds)
        for number, entry in enumerate(entries * 2)
    ]
    clips = ingest(entries, tmp_path / "a.npy", None, 0).manifest.clips
    assert len({(clip.hash, clip.fold, clip.group) for clip in clips}) == len(clips) // 2


def test_every_fault_is_reported_at_once(folder, tmp_path):
    shutil.copy(folder / "hiss/hiss0_0.wav", folder / "whistle/twin.wav")
    (folder / "hiss/empty.wav").touch()
    made.write(folder / "hiss/mute.wav", np.zeros(500))
    with pytest.raises(EarmarkError, match=r"(?s)3 problems.*empty\.wav.*mute\.wav.*two labels"):
        ingest(CorpusSource(str(folder)).entries(), tmp_path / "a.npy", 2, 0)
    assert len(earmark.check(folder).problems) == 3


def test_check_finds_shortcuts_and_passes_a_fair_corpus(folder, tmp_path):
    fair = made.class_folders(tmp_path / "fair", ("hiss", "knock"), 10)
    assert earmark.check(fair, groups="^[^_]+").warnings == []
    for seed in range(8):
        loud = np.clip(9 * made.sound("hum", seed, 3, 8000), -1, 1)
        made.write(folder / "hum" / f"{seed}.wav", loud, 8000)
    warnings = " ".join(earmark.check(folder).warnings)
    for finding in (
        "ungrouped",
        "Sample rate differs",
        "Bandwidth differs",
        "Duration differs",
        "clipping in 8 clips",
    ):
        assert finding in warnings


@given(st.integers(0, 1000), st.sampled_from([Split(), Split(shots=4, draws=3)]))
def test_no_group_is_on_both_sides(seed, split):
    rng = np.random.default_rng(seed)
    manifest = made.manifest(np.arange(90) % 3, rng.integers(40, size=90))
    manifest = Manifest(assign_folds(manifest.clips, 4, seed))
    folds = split.folds(manifest, manifest, seed)
    for fold in folds:
        assert not set(manifest.groups[fold.train]) & set(manifest.groups[fold.test])
        if split.shots:
            assert np.unique(manifest.labels[fold.train], return_counts=True)[1].tolist() == [4] * 3
    if not split.shots:
        assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(90))


def test_a_group_cut_by_given_folds_is_kept_out_of_training():
    manifest = made.manifest("abaabab", "xyuxzvw", "1112222")
    assert Split().folds(manifest, manifest, 0)[0].train.tolist() == [4, 5, 6]


def test_impossible_splits_name_the_cause():
    manifest = made.manifest("aaaabbbb", "11112345", "11112222")
    with pytest.raises(EarmarkError, match="`folds` is 9"):
        assign_folds(manifest.clips, 9, 0)
    with pytest.raises(EarmarkError, match="class 'a' has no clips left"):
        Split().folds(manifest, manifest, 0)
    with pytest.raises(EarmarkError, match="class 'a' has 4 clips in 1 groups"):
        Split(shots=2).folds(manifest, manifest, 0)
    with pytest.raises(EarmarkError, match=r"(?s)same audio.*the group '1' is in both"):
        Split(test_corpus="other").folds(manifest, manifest, 0)
