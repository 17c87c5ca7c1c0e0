"""Each class's precision, from the verdicts on its random sample and from no others."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from earmark.corpus.labels import composed
from earmark.corpus.verdicts import DOUBTED, RIGHT
from earmark.review.cards import Card
from earmark.review.review_page import Cells, Judged
from earmark.scoring.bootstrap import binomial_interval

_SAME_START_SECONDS = 0.002


def judged_by(
    verdicts: Sequence[Cells], cards: Mapping[Card, Cells], sample: Sequence[Card]
) -> Judged:
    """`cards` have the rows that the page would save for them. The later verdict counts."""
    judged, drawn = Judged(), set(sample)
    by_name = defaultdict(list)
    for card, cells in cards.items():
        by_name[_file_name(cells)].append(card)
    for verdict in verdicts:
        in_sample = bool(verdict.get("sample"))
        about = [
            card
            for card in by_name[_file_name(verdict)]
            if (card in drawn or not in_sample) and _is_about(verdict, cards[card])
        ]
        if about:
            own = max(about, key=lambda card: _shared_ending(verdict, cards[card]))
            judged.on_cards[own, in_sample] = verdict
        else:
            judged.others.append(verdict)
    for label, tally in sample_tallies(judged, sample).items():
        if sure := tally.total() - tally[DOUBTED]:
            judged.precision[label] = binomial_interval(tally[RIGHT] / sure, sure)
    return judged


def sample_tallies(judged: Judged, sample: Sequence[Card]) -> dict[str, Counter[str]]:
    """Each class's verdicts, up to its first card without one.

    Only the start of a random order is random too. The judged cards beyond it may be just those of
    the old sites, or of the old threshold.
    """
    verdicts = defaultdict(list)
    for card in sample:
        verdicts[card.label].append(judged.on_cards.get((card, True), {}).get("verdict", ""))
    return {label: Counter(takewhile(bool, own)) for label, own in verdicts.items()}


def _file_name(cells: Cells) -> str:
    return composed(Path(cells["path"]).name)


def _is_about(verdict: Cells, cells: Cells) -> bool:
    """A recording that has moved since is known by its fingerprint."""
    return (
        abs(float(verdict["start"]) - float(cells["start"])) < _SAME_START_SECONDS
        and composed(verdict["detected"]) == cells["detected"]
        and verdict.get("fingerprint", "") in ("", cells["fingerprint"])
        and (
            verdict["path"] == cells["path"]
            or (bool(verdict.get("fingerprint")) and not Path(verdict["path"]).exists())
        )
    )


def _shared_ending(verdict: Cells, cells: Cells) -> int:
    """Tells copies of one recording apart."""
    pairs = zip(*(reversed(Path(one["path"]).parts) for one in (verdict, cells)), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
