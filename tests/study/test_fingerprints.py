"""A source's fingerprint follows its content, and not its place or its dates."""

import os
import shutil

import made
import pytest

from earmark.study import digests
from earmark.study.plan import Plan

SOURCES = [("corpora", "clips"), ("noises", "fan"), ("rooms", "hall")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(digests, "_SETTLED_SECONDS", -1)  # so that new files are cached too
    made.class_folders(tmp_path / "here/clips", ("hum", "knock"), 3)
    for seed, name in enumerate(("fan", "hall")):
        made.write(tmp_path / f"here/{name}/{name}.wav", made.noise(1, seed=seed))
    return tmp_path


def fingerprint(folder, place, section, name):
    config = {section: {name: f"{place}/{name}"} for section, name in SOURCES}
    config["experiments"] = {"one": {"corpus": "clips", "systems": ["sep"]}}
    return Plan([made.save_config(folder, config)]).inventory.fingerprint(section, name)


@pytest.mark.parametrize("source", SOURCES)
def test_only_other_content_changes_it_even_at_the_same_size_and_date(folder, source):
    before = fingerprint(folder, "here", *source)
    shutil.copytree(folder / "here", folder / "there", copy_function=shutil.copy)
    file = min((folder / "there" / source[1]).rglob("*.wav"))
    os.utime(file, (1e9, 1e9))
    file.chmod(0o600)
    assert fingerprint(folder, "there", *source) == before
    content, cached_at = bytearray(file.read_bytes()), file.stat().st_ctime_ns
    content[-1] ^= 1
    while file.stat().st_ctime_ns == cached_at:
        file.write_bytes(content)
        os.utime(file, (1e9, 1e9))
    assert fingerprint(folder, "there", *source) != before


def test_two_clips_that_swap_their_content_change_it(folder):
    before = fingerprint(folder, "here", *SOURCES[0])
    first, *_, last = sorted((folder / "here/clips").rglob("*.wav"))
    content = first.read_bytes()
    first.write_bytes(last.read_bytes())
    last.write_bytes(content)
    assert fingerprint(folder, "here", *SOURCES[0]) != before


def test_an_unchanged_file_is_read_once(folder, monkeypatch):
    before = fingerprint(folder, "here", *SOURCES[0])
    monkeypatch.delattr(digests, "file_sha256")
    assert fingerprint(folder, "here", *SOURCES[0]) == before


@pytest.mark.parametrize(
    "line",
    [
        "lazy from helper import f",
        "lazy import helper",
        "import helper as h",
        "def f():\n    try:\n        pass\n    except OSError:\n        from helper import (\n  f)",
    ],
)
def test_an_edit_shows_through_any_kind_of_import(folder, line):
    (folder / "job.py").write_text(line)
    found = set()
    for body in ("f = 1", "f = 2"):
        (folder / "helper.py").write_text(body)
        for cached in (digests.code_digest, digests._own_scan):
            cached.cache_clear()
        found |= {
            digests.code_digest(folder / "job.py"),
            digests.source_digest("job:f", [str(folder)]),
        }
    assert len(found) == 4
