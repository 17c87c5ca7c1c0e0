"""The stream of findings, from a finder that says what it is told to."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import made
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from earmark.audio.hearing import SPEECH_BAND
from earmark.audio.sources import sources_in
from earmark.audio.stream import Recent, pieces_of
from earmark.detection.finder import Event
from earmark.errors import EarmarkError
from earmark.review.cards import Review
from earmark.review.excerpts import PassingExcerpts
from earmark.search import Began, Candidate, Ended, Opened, Search, Sound


def event(onset, offset, label="a", score=0.6):
    return Event(onset, offset, label, score, np.zeros(1, np.float32), "array 0")


@dataclass
class Scripted:
    """It reads all the audio first, as workers may."""

    script: object

    def search(self, classifier, blocks, cores, glimpses):
        list(blocks)
        yield from self.script


def findings(script, audio, **options):
    model = SimpleNamespace(
        finder=Scripted(script), hearing=SPEECH_BAND, threshold=lambda label: 0.5
    )
    return Search(model, **options).findings(sources_in(audio, made.RATE))


def test_events_near_misses_and_problems_come_in_order(tmp_path):
    audio = [made.noise(3), tmp_path / "missing.wav", made.noise(2)]
    found = list(findings([event(0, 1), event(1, 2, score=0.25)], audio))
    recording = [Began, Candidate, Event, Candidate, Ended]
    assert list(map(type, found)) == [*recording, EarmarkError, *recording]
    assert (found[3].margin, found[4].seconds) == (-0.25, 3)
    assert [one.searched_before for one in found if isinstance(one, Event)] == [0, 3]


def test_bouts_join_one_class_and_come_out_once_nothing_can_join_them():
    script = iter(
        [event(0, 1), event(1, 2, "b"), 1.2, event(1.4, 2, score=0.9), 2.4, 2.6, event(9, 10)]
    )
    joined = (one for one in findings(script, made.noise(11), merge_gap=0.5) if type(one) is Event)
    assert [next(joined), next(joined)] == [event(0, 2, score=0.9), event(1, 2, "b")]
    assert list(script) == [event(9, 10)]


def test_a_bout_is_opened_once_and_a_glimpse_yields_to_the_whole_event():
    glimpses = [replace(event(0, end, score=0.9), is_glimpse=True) for end in (1, 2, 3)]
    script = [*glimpses, event(0, 3.5), event(4, 5), 7.0, event(8, 9)]
    found = list(findings(script, made.noise(11), merge_gap=1, early=True))
    assert [one for one in found if isinstance(one, Opened | Event)] == [
        *(Opened(glimpses[0]), event(0, 5)),
        *(Opened(event(8, 9)), event(8, 9)),
    ]


@given(st.integers(0, 118), st.integers(0, 60))
def test_a_card_has_the_streams_own_samples_however_late_its_event_is_found(
    tmp_path_factory, onset, delay
):
    audio, review = made.noise(120.3), Review(["a"])
    excerpts = PassingExcerpts(tmp_path_factory.mktemp("cards"), SPEECH_BAND)
    script = [min(onset + delay, 120.0), event(onset, onset + 1)]
    found = list(findings(script, audio, with_sound=True))
    for one in found:
        excerpts.add(one, review.add(one))
    (card,), first = review.events, max(0, onset * made.RATE - 8000)
    start, signal = excerpts.of(card)
    assert start == first / made.RATE
    np.testing.assert_array_equal(signal, audio[first : onset * made.RATE + 24_000])
    sound = np.concatenate([one.signal for one in found if isinstance(one, Sound)])
    np.testing.assert_array_equal(sound, audio)


BLOCKS = st.lists(st.integers(0, 20), max_size=12)
SPANS = st.lists(st.tuples(st.integers(0, 150), st.integers(0, 150)), max_size=5)


@given(BLOCKS, SPANS)
def test_spans_of_a_stream_are_slices_of_the_whole(sizes, spans):
    whole = np.arange(sum(sizes))
    found = dict(pieces_of(np.split(whole, np.cumsum(sizes, dtype=int)), spans))
    assert len(found) == len(spans)
    for index, (first, end) in enumerate(spans):
        assert [one for piece in found[index] for one in piece] == whole[first:end].tolist()


@given(BLOCKS, SPANS)
def test_recent_rows_are_slices_of_the_wholes_end(sizes, spans):
    whole, recent = np.arange(sum(sizes)), Recent(10)
    for block in np.split(whole, np.cumsum(sizes, dtype=int)):
        recent.append(block)
    for first, end in spans:
        assert (
            recent.between(first, end).tolist() == whole[max(first, len(whole) - 10) : end].tolist()
        )
