from collections import Counter
from datetime import datetime, timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kstest

from earmark.audio.reader import Dropout
from earmark.detection.finder import Event
from earmark.review.activity import by_day, by_hour, timeline
from earmark.review.cards import Review, SearchedRecording, Shortlist
from earmark.search import Began, Candidate


def test_a_shortlist_keeps_each_classs_most_doubtful_and_all_of_a_rare_one():
    doubts, shortlist = np.random.default_rng(0).permutation(10_000).tolist(), Shortlist(50)
    for at, doubt in enumerate(doubts):
        shortlist.add(doubt, "common", doubt)
        if at % 2500 == 0:
            shortlist.add(-1, "rare", -1)
    assert sorted(shortlist) == [-1] * 4 + list(range(10_000 - 46, 10_000))


def test_nights_in_many_files_are_counted_by_the_clock_and_drawn_a_row_each():
    rng, recordings, expected = np.random.default_rng(0), [], Counter()
    for folder, day in (("north", 1), ("north", 2), ("south", 1)):
        for part in range(8):
            start = datetime(2027, 1, day, 21, 40) + timedelta(minutes=45 * part)
            one = SearchedRecording(
                0, f"{folder}/{day}-{part}.wav", None, start, 2700, 2700, site=folder
            )
            one.onsets["owl"].extend(rng.uniform(0, 2700, 20))
            expected.update(f"{start + timedelta(seconds=at):%H}" for at in one.onsets["owl"])
            recordings.append(one)
    bars = by_hour(recordings).bars
    assert list(bars) == [21, 22, 23, 0, 1, 2, 3]
    assert {f"{hour:02}": bar.counts["owl"] for hour, bar in bars.items()} == expected
    assert [bar.usable_seconds / 3 for bar in bars.values()] == [1200, *[3600] * 5, 2400]
    assert [row.lanes["owl"].sum() for row in timeline(recordings[::-1])] == [160] * 3


@given(
    st.lists(st.tuples(st.none() | st.integers(0, 10**7), st.integers(0, 2 * 10**5)), min_size=1)
)
def test_days_lose_no_event_and_no_second(spans):
    recordings, expected = [], Counter()
    for number, (at, seconds) in enumerate(spans):
        start = None if at is None else datetime(2027, 1, 1) + timedelta(seconds=at)
        one = SearchedRecording(number, "", None, start, seconds, site=str(number % 2))
        one.dropouts = [Dropout(seconds / 2, seconds, "dead", "")]
        one.onsets["owl"].extend(onsets := range(0, seconds // 2, 5000))
        expected.update((one.site, start and (start + timedelta(0, t)).date()) for t in onsets)
        recordings.append(one)
    days = by_day(recordings)
    cells = {(site, day): one for site, own in days.sites.items() for day, one in own.items()}
    assert Counter({key: one.counts["owl"] for key, one in cells.items()}) == expected
    assert sum(one.usable_seconds for one in cells.values()) == sum(n for _, n in spans) / 2
    assert cells.keys() >= {(site, day) for site in days.sites for day in days.dates}


def test_the_sample_is_blind_to_score_and_time_and_keeps_its_cards_as_a_survey_grows():
    review, samples = Review(["owl", "fox"]), []
    for night in range(20):
        review.add(Began("", f"{night}.wav", None, None))
        for at in range(200):
            score = (200 * night + at) / 4000
            review.add(Candidate(Event(at, at + 1, "owl", score, np.zeros(0)), score))
        samples.append(set(review.sample()))
    assert kstest([card.score for card in samples[-1]], "uniform").pvalue > 0.05
    assert len(samples[-1]) == 50
    assert {card for card in samples[-1] if card.recording.number < 10} <= samples[9]
