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
    "detect": "path,onset,offset,label,score\na.wav,0.5,1.25,dog bark,0.9\na.wav,1,2,007,0.8\n",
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
    "place", ["audio/a.Table.1.selections.txt", "audio/a.wav.csv", "ann/a.ann"]
)
@pytest.mark.parametrize("named", [".", "audio", "audio/a.wav"])
def test_label_files_lie_beside_their_audio_or_in_a_sibling_folder(folder, place, named):
    (folder.parent / place).parent.mkdir(exist_ok=True)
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
