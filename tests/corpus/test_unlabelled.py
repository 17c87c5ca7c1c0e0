"""People label the first few events and stop."""

import made
import pytest

import earmark
from earmark.corpus.ingest import ingest
from earmark.corpus.listing import CorpusSource

STARTS = range(2, 118, 4)


def night(folder, kinds, labelled):
    sounds = [(at, made.sound(kind, at)) for at, kind in zip(STARTS, kinds, strict=False) if kind]
    made.write(folder / "night.wav", made.scene(120, sounds))
    (folder / "night.txt").write_text("".join(f"{at}\t{at + 0.6}\twhistle\n" for at in labelled))
    return folder


def left_out(folder):
    manifest, recordings = ingest(CorpusSource(str(folder)).entries(), folder / ".a.npy", None, 0)
    spans = [(one.start + a, one.start + b) for one in recordings for a, b, _ in one.unsure]
    for clip in manifest.clips:
        assert not any(a < float(clip.span.split("-")[0]) + 0.01 < b for a, b in spans)
    return round(sum(b - a for a, b in spans))


@pytest.mark.parametrize(
    ("labelled", "seconds"),
    [(STARTS[:6], 97), (STARTS[-6:], 94), ([*STARTS[:4], *STARTS[-4:]], 87)],
    ids=["first", "last", "both ends"],
)
def test_a_stretch_full_of_the_same_sound_is_not_background(tmp_path, capsys, labelled, seconds):
    assert left_out(night(tmp_path, ["whistle"] * 30, labelled)) == seconds
    assert "it has no labels, but is full of sounds" in capsys.readouterr().err


@pytest.mark.parametrize("later", [None, "knock", "hum"])
def test_quiet_or_other_sounds_after_the_events_stay_background(tmp_path, later):
    assert left_out(night(tmp_path, ["whistle"] * 6 + [later] * 24, STARTS[:6])) == 0


def test_evaluate_says_so_unless_the_stretch_is_labelled_background(tmp_path, model_file):
    found = earmark.evaluate(model_file, night(tmp_path, ["whistle"] * 30, STARTS[:6]))
    assert found.scores["detections"].iloc[-1] == 6
    assert "from 22.6 to 120.0 s" in found.warnings[0]
    with (tmp_path / "night.txt").open("a") as track:
        track.write("23\t120\tbackground\n")
    found = earmark.evaluate(model_file, tmp_path)
    assert (found.scores["detections"].iloc[-1], found.warnings) == (len(STARTS), [])
