"""Which file labels a recording, and what kind of corpus a folder is."""

import made
import pytest

import earmark
from earmark.corpus.listing import CorpusSource
from earmark.errors import EarmarkError

TRACK = "0.5\t1\towl\n"
RAVEN = "Selection\tBegin Time (s)\tEnd Time (s)\tBegin File\tAnnotation\n"
SCORED = {
    "detect": "path,onset,offset,label,score\na.wav,0.5,1,owl,0.9\n",
    "birdnet csv": "Start (s),End (s),Scientific name,Common name,Confidence\n"
    "0.5,1,Strix,owl,0.9\n",
    "birdnet table": "Selection\tView\tBegin Time (s)\tEnd Time (s)\tCommon Name\tSpecies Code\t"
    "Confidence\tBegin Path\tFile Offset (s)\n"
    "1\tSpectrogram 1\t9.5\t10\towl\ttawowl\t0.9\ta.wav\t0.5\n"
    "2\tSpectrogram 1\t0\t3\tnocall\tnocall\t1\ta.wav\t0\n",
    "birdnet track": "0.5\t1\towl\t0.9\n",
}


@pytest.fixture
def listed(tmp_path, monkeypatch):
    """Writes files, of which a number is so many seconds of audio, and lists a corpus's labels."""
    monkeypatch.chdir(tmp_path)

    def of(corpus, files=None, **options):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, int):
                made.write(tmp_path / name, made.noise(content))
            else:
                (tmp_path / name).write_bytes(
                    content if type(content) is bytes else content.encode()
                )
        entries = CorpusSource(corpus, **options).entries()
        return sorted((one.path, one.label, one.start) for one in entries if one.label)

    return of


@pytest.mark.parametrize(
    "other", ["", TRACK, TRACK.encode("utf-16"), SCORED["detect"]], ids=range(4)
)
@pytest.mark.parametrize("place", ["audio/a.csv", "labels/a.txt"])
def test_two_candidates_are_refused_and_both_named(listed, other, place):
    with pytest.raises(EarmarkError, match="could each label it") as refusal:
        listed("audio", {"audio/a.wav": 2, "audio/a.txt": TRACK, place: other})
    assert place in str(refusal.value)
    assert "audio/a.txt" in str(refusal.value)


@pytest.mark.parametrize("sibling", ["found", "transcripts", "north", "predicted_labels"])
def test_no_other_folder_is_searched(listed, sibling):
    files = {"owl/a.wav": 2, f"{sibling}/a.txt": "0\t2\tcat\n"}
    assert listed("owl", files) == [("a.wav", "owl", None)]
    assert listed("owl", {"labels/a.txt": TRACK}) == [("a.wav", "owl", 0.5)]


def test_a_folder_with_audio_of_its_own_is_another_corpus_whatever_its_name(listed):
    files = {"owl/a.wav": 2, "annotations/b.wav": 3, "annotations/b.txt": TRACK}
    assert listed("owl", files) == [("a.wav", "owl", None)]


@pytest.mark.parametrize("table", SCORED)
def test_a_table_with_scores_is_the_truth_only_if_it_is_named(listed, table):
    with pytest.raises(EarmarkError, match=r"a\.out\.csv: it has scores"):
        listed(".", {"a.wav": 2, "a.out.csv": SCORED[table]})
    assert listed("a.out.csv", annotated=True) == [("a.wav", "owl", 0.5)]


def test_one_file_does_not_label_two_sites(listed):
    files = {"north/a.wav": 2, "south/a.wav": 2, "labels/north/a.txt": TRACK}
    with pytest.raises(EarmarkError, match=r"south/a\.wav: it has no label file"):
        listed(".", files)
    with pytest.raises(EarmarkError, match=r"could label .*south/a\.wav"):
        listed(".", {"labels/a.txt": TRACK})


@pytest.mark.parametrize(
    "labels",
    [
        {"north/a.txt": TRACK},
        {"north/a_marks.txt": TRACK, "south/b_marks.txt": TRACK},
        {"north/a.TextGrid": "File type", "south/b.TextGrid": "File type"},
        {"events.csv": "path,start,end,label\nnorth/a.wav,0.5,1,owl\n"},
        {"north/a.txt": TRACK.encode("utf-16"), "south/b.txt": TRACK.encode("utf-16")},
        {"north/a.txt": "0.5\t1\t\n", "south/b.txt": "0.5\t1\t\n"},
    ],
    ids=["half", "other names", "praat", "one list", "unreadable", "no classes"],
)
def test_folders_with_timed_files_become_classes_only_on_request(listed, labels):
    with pytest.raises(EarmarkError, match="--as-clips"):
        listed(".", {"north/a.wav": 2, "south/b.wav": 2} | labels)
    assert [row[1] for row in listed(".", annotated=False)] == ["north", "south"]


def test_the_options_settle_the_kind_and_the_commands_say_which(listed):
    files = {"a/1.wav": 2, "b/2.wav": 3, "a/1.txt": "0.5\t1\t\n", "b/2.txt": "0.5\t1\t\n"}
    listed(".", files, annotated=True)
    assert (
        "as clips, labelled by the folders a and b"
        in made.earmark("check", ".", "--as-clips").stdout
    )
    assert "labelled by 2 files, such as a/1.txt" in earmark.check(".", annotated=True).contents
    assert "annotated: false" in earmark.init(".", as_clips=True).read_text()
    listed("c", {"c/x/1.wav": 2, "c/y/2.wav": 2})
    with pytest.raises(EarmarkError, match="it has no label file"):
        earmark.check("c", annotated=True)


def test_a_row_goes_to_the_recording_that_it_names(listed):
    rows = "a.wav\t0\t1\towl\nx/south/b.wav\t1\t2\tcat\n"
    files = {"north/a.wav": 2, "north/b.wav": 2, "south/b.wav": 2, "north/b.txt": ""}
    expected = [("north/a.wav", "owl", 0), ("south/b.wav", "cat", 1)]
    assert listed(".", files | {"north/a.txt": rows}) == expected
    with pytest.raises(EarmarkError, match=r"a\.txt and south/b\.txt could each label it"):
        listed(".", {"south/b.txt": TRACK})


@pytest.mark.parametrize(
    ("lengths", "begins", "expected"),
    [
        ({"a": 5, "b": 5}, {"a": 2, "b": 8}, [2, 3]),
        ({"a": 5, "b": 5}, {"a": 2, "b": 3}, [2, 3]),
        ({"a": 5, "b": 5, "c": 5}, {"a": 2, "c": 13}, [2, 3]),
        ({"a": 5, "b": 20}, {"a": 2, "b": 8}, None),
    ],
    ids=["runs on", "joined tables", "through a quiet file", "either"],
)
def test_ravens_times_run_on_where_nothing_else_fits(listed, lengths, begins, expected):
    table = RAVEN + "".join(f"1\t{at}\t{at + 1}\t{name}.wav\towl\n" for name, at in begins.items())
    files = {f"{name}.wav": seconds for name, seconds in lengths.items()}
    files |= {f"{name}.txt": "" for name in lengths} | {"a.txt": table}
    for corpus in ".", "a.txt":
        if expected:
            assert [row[2] for row in listed(corpus, files, annotated=True)] == expected
        else:
            with pytest.raises(EarmarkError, match="File Offset"):
                listed(corpus, files, annotated=True)
