import unicodedata

import made
import numpy as np
import pytest

import earmark
from earmark.commands.corpora import CorpusReader
from earmark.commands.training_set import open_dataset
from earmark.corpus.verdicts import fingerprint, read_verdicts
from earmark.detection.network.sides import material_of
from earmark.errors import EarmarkError
from earmark.methods.system import METHODS
from earmark.model.training import with_background_class

NIGHT = made.scene(9, [(1 + 2 * at, made.sound("knock", at)) for at in range(4)])


def verdicts(path, night, *rows):
    """Each row is `start,end,detected,verdict[,label[,channel[,judged]]]`."""
    header = "path,fingerprint,start,end,detected,verdict,label,channel,judged\n"
    path.write_text(header + "".join(f"{night},{fingerprint(night)},{row}\n" for row in rows))
    return path


def spans(*paths):
    return sorted((one.start, one.label) for one in read_verdicts(paths))


@pytest.fixture
def night(tmp_path):
    return made.write(tmp_path / "nights/north/night.wav", NIGHT)


def test_the_latest_verdict_on_a_sound_stands_in_any_order_of_files(night, tmp_path):
    old, new = (f",,,2027-01-0{day}T08:00:00.000Z" for day in (1, 2))
    first = [f"{at},{at}.6,tap,right{old}" for at in (1, 3, 5, 7)]
    second = [f"1.05,1.62,tap,wrong{new}", f"3,3.6,tap,unsure{new}", f"5,5.6,tap,right{new}"]
    rounds = (
        verdicts(tmp_path / "1.csv", night, *first),
        verdicts(tmp_path / "2.csv", night, *second),
    )
    assert spans(*rounds) == spans(*rounds[::-1]) == [(1.05, "background"), (5, "tap"), (7, "tap")]


@pytest.mark.parametrize(
    ("rewritten", "is_clear"),
    [
        *(
            (one, True)
            for one in ("2027-01-06 10:00:00+00:00", "06/01/2027 10:00", "1/6/27 10:00 AM")
        ),
        *((one, False) for one in ("2027-01-05", "46393.42", "00:00.0", "")),
    ],
)
def test_a_rewritten_time_still_counts_or_else_the_order_of_the_lists(
    night, tmp_path, rewritten, is_clear
):
    rounds = (
        verdicts(tmp_path / "1.csv", night, "1,1.6,tap,wrong,,,2027-01-05T10:00:00.000Z"),
        verdicts(tmp_path / "2.csv", night, f"1,1.6,tap,right,,,{rewritten}"),
    )
    assert spans(*rounds) == [(1, "tap")]
    assert spans(*rounds[::-1]) == [(1, "tap" if is_clear else "background")]


def test_evaluate_scores_the_detector_on_the_judged_sounds_alone(model_file, night, tmp_path):
    rows = ("1,1.3,knock,right", "3,3.3,knock,wrong", "8.2,8.6,knock,relabelled,hum")
    scores = earmark.evaluate(model_file, verdicts(tmp_path / "v.csv", night, *rows)).scores
    assert scores.iloc[-1, 1:5].tolist() == [2, 2, 0.5, 0.5]
    assert scores["false_alarms_per_hour"].isna().all()


def test_a_wrong_hit_on_top_of_a_real_event_is_no_background(night, tmp_path):
    rows = ("1,1.6,tap,right", "1,1.6,door,wrong", "3,3.6,tap,unsure", "3.5,4,door,wrong")
    assert spans(verdicts(tmp_path / "v.csv", night, *rows)) == [(1, "tap")]


def test_a_spreadsheet_may_save_it_again(night, tmp_path):
    (tmp_path / "v.csv").write_text(
        "\ufeffVerdict;Path;Start;End;Detected;Label;Judged;Note\r\n"
        f"Right ;{night};1,25;1,6;'=tap;;01.01.27 8:00;loud\r\n;{night};3;4;tap;;;\r\n;;;;;;;\r\n"
    )
    assert spans(tmp_path / "v.csv") == [(1.25, "=tap")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2,tap,rihgt", "line 2: unknown verdict 'rihgt'. Did you mean 'right'"),
        ("1,2,tap,relabelled", "line 2: it is relabelled, but `label` is empty"),
        ("1,2,tap,wrong,door", "line 2: it is wrong, but has the label 'door'"),
        (",,tap,wrong", "line 2: it needs a start"),
        ("1,2,tap,unsure", "no event is marked"),
    ],
)
def test_an_unclear_row_is_named(night, tmp_path, row, message):
    with pytest.raises(EarmarkError, match=message):
        spans(verdicts(tmp_path / "v.csv", night, row))


def test_a_moved_recording_is_found_and_its_namesake_is_never_taken_for_it(night, tmp_path):
    listed = verdicts(tmp_path / "v.csv", night, "1,1.6,tap,right")
    moved = night.parent.rename(tmp_path / "north") / "night.wav"
    made.write(night, NIGHT[::-1])
    assert [one.file for one in read_verdicts([listed])] == [moved]
    moved.unlink()
    with pytest.raises(EarmarkError, match="no longer the recording that was reviewed"):
        read_verdicts([listed])


@pytest.mark.parametrize(("on_disk", "in_list"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_recording_is_found_however_its_accents_are_encoded(tmp_path, on_disk, in_list):
    name = "forêt/north/été.wav"
    night = made.write(tmp_path / unicodedata.normalize(on_disk, name), NIGHT)
    listed = verdicts(tmp_path / "v.csv", night, "1,1.6,tap,right")
    listed.write_text(unicodedata.normalize(in_list, listed.read_text()))
    assert read_verdicts([listed])[0].file.samefile(night)
    made.write(night, NIGHT[::-1])
    with pytest.raises(EarmarkError, match="no longer the recording that was reviewed"):
        read_verdicts([listed])


def test_verdicts_never_pass_for_a_label_file(night):
    verdicts(night.with_suffix(".csv"), night, "1,1.6,tap,right")
    with pytest.raises(EarmarkError, match="it holds verdicts"):
        earmark.check(night.parent)


def test_a_verdict_is_on_the_channel_that_was_heard_despite_damage(model_file, tmp_path):
    sides = [made.scene(4, [(2, made.sound(kind))]) for kind in ("hum", "whistle")]
    sides[0][100] = sides[1][100] = np.nan
    night = made.write(tmp_path / "night.wav", np.stack(sides, axis=1), subtype="FLOAT")
    for channel, kind in enumerate(("hum", "whistle"), 1):
        listed = verdicts(tmp_path / "v.csv", night, f"2,2.6,{kind},right,,{channel}")
        assert earmark.evaluate(model_file, listed).scores["recall"].iloc[-1] == 1


@pytest.mark.parametrize(
    ("chosen", "background"), [(None, ["Other"]), ([""], ["background"])], ids=["named", "none"]
)
def test_wrong_hits_are_background_whatever_else_is(night, tmp_path, chosen, background):
    clips = made.class_folders(tmp_path / "clips", count=2, labels=["tap", "Other"])
    corpora = [clips, verdicts(tmp_path / "v.csv", night, "1,1.6,tap,wrong")]
    with open_dataset(
        corpora, METHODS["sep"](), CorpusReader(annotated=True), None, chosen
    ) as dataset:
        assert dataset.background == background
        assert [clip.label for clip in dataset.manifest.clips if clip.verdict] == background
        assert not dataset.recordings


def test_wrong_hits_teach_the_network_and_add_to_a_generated_background(night, tmp_path):
    clips, system = made.class_folders(tmp_path / "clips", ["whistle"], 3), METHODS["sep"]()
    corpora = [clips, verdicts(tmp_path / "v.csv", night, "1,1.6,whistle,wrong")]
    sizes = []
    for count in (1, 2):
        with open_dataset(corpora[:count], system, CorpusReader(), None) as dataset:
            sizes.append(list(with_background_class(dataset, system).labels).count("background"))
            mixer = material_of(dataset, (), 0).everything
            assert (len(mixer.clips["whistle"]), len(mixer.hard_negatives)) == (3, count - 1)
    assert sizes[1] == sizes[0] + 1 > 2


def test_a_relabelled_sound_does_not_take_the_generated_background_away(night, tmp_path):
    clips, system = made.class_folders(tmp_path / "clips", ["whistle"], 3), METHODS["sep"]()
    corpora = [clips, verdicts(tmp_path / "v.csv", night, "1,1.6,whistle,relabelled,knock")]
    with open_dataset(corpora, system, CorpusReader(), None) as dataset:
        complete = with_background_class(dataset, system)
    assert complete.manifest.classes == ["background", "knock", "whistle"]
    assert complete.background == ["background"]
