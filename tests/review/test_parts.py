from collections import Counter
from datetime import datetime, timedelta

import numpy as np

from earmark.review.activity import by_hour, timeline
from earmark.review.cards import SearchedRecording, Shortlist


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
            one = SearchedRecording(0, f"{folder}/{day}-{part}.wav", None, "", start, 2700, 2700)
            one.onsets["owl"].extend(rng.uniform(0, 2700, 20))
            expected.update(f"{start + timedelta(seconds=at):%H}" for at in one.onsets["owl"])
            recordings.append(one)
    bars = by_hour(recordings).bars
    assert [bar.name for bar in bars] == ["21", "22", "23", "00", "01", "02", "03"]
    assert {bar.name: bar.counts["owl"] for bar in bars} == expected
    assert [bar.usable_seconds / 3 for bar in bars] == [1200, *[3600] * 5, 2400]
    assert [row.lanes["owl"].sum() for row in timeline(recordings[::-1])] == [160] * 3
