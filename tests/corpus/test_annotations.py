import shutil
from itertools import combinations

import made
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark.corpus.annotations import file_blocks, load_recordings, save_recordings
from earmark.corpus.entries import Entry, with_default_groups
from earmark.corpus.ingest import ingest
from earmark.corpus.listing import CorpusSource
from earmark.errors import EarmarkError

EVENTS = [("a.wav", "dog bark", 0.5, 1.25), ("a.wav", "007", 1.0, 2.0)]
AUDACITY = "0.5\t1.25\tdog bark\n1\t2\t007\n"
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tDelta Time (s)\tSpecies\t\n"
TRACKS = {
    "audacity": AUDACITY,
    "spectral": AUDACITY.replace("\n", "\n\\\t300.0\t4000.0\n"),
    "decimal commas": "\ufeff" + AUDACITY.replace(".", ",").replace("\n", "\r\n"),
    "spaces": AUDACITY.replace("\t", "  "),
    "commas": AUDACITY.replace("\t", ","),
    "dcase": "x/a.wav\tpark\t0.5\t1.25\tdog bark\nx/a.wav\tpark\t1\t2\t007\nb.wav\tpark\t1\t2\tc",
    "raven": RAVEN
    + "".join(
        f"1\t{view} 1\t1\t0.5\t1.25\t0.75\tdog bark\n2\t{view} 1\t1\t1\t2\t1\t007\n"
        for view in ("Waveform", "Spectrogram")
    ),
    "own names": "start\tend\tAnnotation\tCall type\n0.5\t1.25\t\tdog bark\n1\t2\t\t007\n",
    "das": "name,start_seconds,stop_seconds,channel\ndog bark,0.5,1.25,-1\ncat,,,\n"
    "007,1,2,-1\nowl,nan,nan,\n",
    "few-shot": "Audiofilename,Starttime,Endtime,dog bark,007\n"
    "a.wav,0.5,1.25,POS,UNK\na.wav,1,2,NEG,POS\n",
    "measurements": "Begin Time (s)\tEnd Time (s)\tEnergy (dB)\tPeak\tCall\n"
    "0.5\t1.25\t-Infinity\t1.2e-05\tdog bark\n1\t2\tNaN\t3\t007\n",
}


def listed(path, **options):
    entries = CorpusSource(str(path), **options).entries()
    return [(one.file.name, one.label, one.start, one.end) for one in entries]


@pytest.fixture
def folder(tmp_path):
    return made.write(tmp_path / "set/audio/a.wav", made.noise(3)).parent


@pytest.mark.parametrize("track", TRACKS)
def test_label_files_of_every_kind_agree(folder, track):
    (folder / "a.txt").write_bytes(TRACKS[track].encode())
    assert listed(folder) == EVENTS


@pytest.mark.parametrize(
    "place",
    [
        "audio/a.Table.1.selections.txt",
        "audio/a.wav.csv",
        "audio/a_labels.txt",
        "ann/a.ann",
        "Labels/a.txt",
        "audio/annotations/a.txt",
        "labels/audio/a.txt",
    ],
)
@pytest.mark.parametrize("named", [".", "audio", "audio/a.wav"])
def test_label_files_lie_beside_their_audio_or_in_a_folder_of_labels(folder, place, named):
    (folder.parent / place).parent.mkdir(parents=True, exist_ok=True)
    (folder.parent / place).write_text(AUDACITY)
    assert listed(folder.parent / named) == EVENTS


@pytest.mark.parametrize("nothing", ["", RAVEN])
def test_a_recording_may_have_no_events_but_not_no_label_file(folder, nothing):
    (folder / "a.txt").write_text(AUDACITY)
    made.write(folder / "b.wav", made.noise(3))
    with pytest.raises(EarmarkError, match=r"b\.wav: it has no label file"):
        listed(folder)
    (folder / "b.txt").write_text(nothing)
    assert listed(folder) == [*EVENTS, ("b.wav", "", None, None)]


@pytest.mark.parametrize(
    ("track", "message"),
    [
        (AUDACITY + "2.5\t2.4\tclick\n", "line 3: end .* is not after start"),
        (AUDACITY + "2.5\t2.8\t\n", "line 3: the label is empty"),
        (AUDACITY + "2.5\tx\tclick\n", "line 3: end is 'x'"),
        (AUDACITY + "2500\t2800\tclick\n", "line 3: the times lie outside"),
        ("start,end,call,bird\n1,2,song,wren\n", "call or bird"),
        ("n/a\t1\tclick\n" + AUDACITY, "line 1: start is 'n/a'"),
        ("b.wav\t1\t2\tx\nc.wav\t1\t2\tx\n", r"but not a\.wav"),
        ("0,5,1,25,dog\n", "line 1: commas part both"),
        ("calls\t\t0.5\t1.25\t0.75\tdog\n", "line 1: its layout is not one"),
        ("calls\t\t0.5\t1.25\tdog\n", "it names 'calls'"),
        ("dog\t0.5\t1.25\n", "it names 'dog'"),
        ("1\t0.5\t1.25\tdog\n", "line 1: its layout is not one"),
        ("1 1.5 2.25 dog bark\n", "line 1: its layout is not one"),
        ("1\t2\t3\n2\t4\t5\n", "the label would be '3'"),
        ("0.5\t1.25\t0.75\n", "the label would be '0.75'"),
        ("0.5\t1.5\t1\n2\t3\t1\n", "the label would be '1'"),
        ("start,end,label\n1,2,dog\n,,cat\n", "line 3: the label has no times"),
    ],
)
def test_faulty_label_files_name_the_line(folder, tmp_path, track, message):
    (folder / "a.txt").write_text(track)
    with pytest.raises(EarmarkError, match=message):
        ingest(CorpusSource(str(folder)).entries(), tmp_path / "audio.npy", None, 0)


def test_a_point_label_is_left_out_and_named(folder):
    (folder / "a.txt").write_text(AUDACITY + "2.5\t2.5\tclick\n")
    assert listed(folder) == [*EVENTS, ("a.wav", "?", 2.25, 2.75)]
    assert "no length are neither trained on nor scored: 1 here" in " ".join(
        earmark.check(folder).warnings
    )


def test_transcripts_beside_clips_are_no_label_files(tmp_path):
    for clip in made.class_folders(tmp_path, count=2).glob("*/*.wav"):
        clip.with_suffix(".txt").write_text("Take 2, at 3 metres.\n")
    assert not any(entry.annotated for entry in CorpusSource(str(tmp_path)).entries())


@pytest.mark.parametrize(
    "content",
    [
        *(
            f"{header}\na.wav,0.5,1.25,dog bark\na.wav,1,2,007\n"
            for header in (
                "filename,onset,offset,event_label",
                "path,start_time,stop,label",
                "File,Start (s),End (s),Class",
                "Begin File,Begin Time (s),End Time (s),Annotation",
            )
        ),
        "path,onset,duration,label\na.wav,0.5,0.75,dog bark\na.wav,1,1,007\n",
        "a.wav\t0.5\t1.25\tdog bark\na.wav\t1\t2\t007\n",
        "Begin File,Begin Time (s),End Time (s),File Offset (s),Annotation\n"
        "a.wav,60.5,61.25,0.5,dog bark\na.wav,61,62,1,007\n",
    ],
    ids=range(7),
)
def test_lists_give_their_times_under_the_usual_names(tmp_path, content):
    (tmp_path / "list.csv").write_text(content)
    assert listed(tmp_path / "list.csv") == listed(tmp_path / "list.csv", annotated=True) == EVENTS


@pytest.mark.parametrize("column", ["start_ms", "from", "Timestamp", "offset", "onset_sample"])
def test_an_unused_column_of_times_is_refused(tmp_path, column):
    (tmp_path / "list.csv").write_text(f"path,label,duration,{column}\na.wav,dog,3,500\n")
    with pytest.raises(EarmarkError, match=f"'{column.lower()}' looks like a time"):
        listed(tmp_path / "list.csv")
    assert listed(tmp_path / "list.csv", columns={"start": None}) == [("a.wav", "dog", None, None)]


def test_an_oversized_list_is_refused_before_it_is_parsed(tmp_path):
    (tmp_path / "list.csv").write_text("path,label\n" + "a,b\n" * 500_001)
    with pytest.raises(EarmarkError, match="500,000 rows at most"):
        listed(tmp_path / "list.csv")


@given(
    st.integers(1, 6),
    st.lists(st.tuples(st.integers(0, 99), st.integers(1, 9)), min_size=1, max_size=60),
)
def test_spans_that_overlap_always_share_a_group(files, spans):
    entries = [
        Entry(f"{row % files}", f"{row % files}", "ab"[start % 2], start=start, end=start + length)
        for row, (start, length) in enumerate(spans)
    ]
    grouped = with_default_groups(entries)
    assert len(grouped) == len(entries)
    assert all(one.block[0] <= one.start < one.end <= one.block[1] for one in grouped)
    for one, other in combinations(grouped, 2):
        if one.file == other.file and one.start < other.end and other.start < one.end:
            assert one.group == other.group != ""


def test_a_copied_recording_counts_once_and_lies_in_the_fold_of_its_clips(tmp_path):
    days = made.annotated_folder(tmp_path / "days", count=3)
    shutil.copy(days / "day0.wav", days / "twin.wav")
    rows = [("day0", 1), ("day1", 1), ("day2", 2), ("twin", 2)]
    lines = "".join(f"{name}.wav,whistle,1.2,1.5,{fold}\n" for name, fold in rows)
    (days / "list.csv").write_text(f"path,label,start,end,fold\n{lines}")
    entries = CorpusSource(str(days / "list.csv"), annotated=True).entries()
    manifest, recordings = ingest(entries, tmp_path / "a.npy", None, 0)
    assert sorted((one.source, one.group, one.fold) for one in recordings) == sorted(
        {(clip.source, clip.group, clip.fold) for clip in manifest.clips}
    )


def test_one_recording_is_cut_into_blocks_that_add_up_to_it(tmp_path):
    sounds = [(1 + 2 * at, made.sound("hum", at)) for at in range(20)]
    file = made.write(tmp_path / "night/a.wav", made.scene(41, sounds), 22_050)
    scale = made.RATE / 22_050
    track = "".join(f"{start * scale}\t{(start + 0.6) * scale}\t\n" for start, _ in sounds)
    file.with_suffix(".txt").write_text(track + "0\t0.5\t?\n")
    manifest, recordings = ingest(CorpusSource(str(file)).entries(), tmp_path / "a.npy", None, 0)
    save_recordings(tmp_path / "events.csv", recordings)
    files = {one.path: one.file for one in recordings}
    assert load_recordings(tmp_path / "events.csv", files) == recordings
    assert (len(recordings), manifest.classes) == (10, ["background", "event"])
    np.testing.assert_array_equal(
        np.concatenate([block for one in recordings for block in one.blocks()]),
        np.concatenate(list(file_blocks(file))),
    )
    marked = [(one.start + a, one.start + b) for one in recordings for a, b, _ in one.annotations]
    for clip in manifest.clips:
        start, end = map(float, clip.span.split("-"))
        assert any(a < end - 1e-3 and start + 1e-3 < b for a, b in marked) == (
            clip.label == "event"
        )
    assert "contiguous blocks" in " ".join(earmark.check(file.parent).warnings)


def test_tuts_tracks_may_name_their_source(folder):
    (folder / "a.ann").write_text("audio/a.wav\tpark\t0.5\t1.25\tdog bark\tmixture\ta\n")
    assert listed(folder) == EVENTS[:1]


def test_numbers_are_classes_only_where_the_layout_says_so(folder):
    (folder / "a.txt").write_text("0.5\t1.25\t2\n1\t2\t1\n")
    assert [row[1] for row in listed(folder)] == ["2", "1"]
    (folder / "a.txt").write_text("start,end,Call type\n0.5,1.25,2\n1,2,1\n")
    assert [row[1] for row in listed(folder)] == ["event", "event"]
    assert "'Call type' holds only numbers" in " ".join(earmark.check(folder).warnings)


def test_in_the_few_shot_layout_unknown_is_unsure_and_negative_is_nothing(folder):
    rows = "a.wav,0.5,1,POS\na.wav,1.5,2,UNK\na.wav,2.5,2.8,NEG\n"
    (folder / "a.csv").write_text(f"Audiofilename,Starttime,Endtime,Q\n{rows}")
    for found in listed(folder), listed(folder / "a.csv", annotated=True):
        assert [row[1:] for row in found if row[1]] == [("Q", 0.5, 1), ("?", 1.5, 2)]


def test_a_slip_in_the_few_shot_layout_does_not_turn_its_marks_into_classes(folder):
    table = "Audiofilename,Starttime,Endtime,Q\na.wav,0.5,1,POS\na.wav,1.5,2,{}\n"
    (folder / "a.csv").write_text(table.format("pos"))
    assert [row[1] for row in listed(folder)] == ["Q", "Q"]
    (folder / "a.csv").write_text(table.format("PSO"))
    with pytest.raises(EarmarkError, match="line 3: 'PSO' is not POS, NEG or UNK"):
        listed(folder)


def test_a_cut_and_a_dead_microphone_are_named_and_the_rest_is_used(tmp_path, capsys):
    days = made.annotated_folder(tmp_path / "days", count=2)
    cut, dead = days / "day0.wav", days / "day1.wav"
    cut.write_bytes(cut.read_bytes()[: round(7.3 * 2 * made.RATE)])
    made.write(dead, np.r_[made.soundfile.read(dead)[0], np.zeros(200 * made.RATE)])
    manifest, recordings = ingest(CorpusSource(str(days)).entries(), tmp_path / "a.npy", None, 0)
    said = capsys.readouterr().err
    assert "day0.wav: truncated" in said
    assert "day1.wav: a dead or stuck microphone from 9.00" in said
    assert sum(label != "background" for label in manifest.labels) == 7
    unsure = [b - a for one in recordings for a, b, _ in one.unsure]
    assert sorted(unsure) == pytest.approx([0.3, 200], abs=0.01)
    assert earmark.check(days).problems == []


def test_check_passes_one_class_as_train_does(tmp_path):
    made.class_folders(tmp_path, ["hum"], 3)
    done = made.earmark("check", tmp_path / "hum")
    assert "as clips of one class, 'hum'" in done.stdout.splitlines()[0]
