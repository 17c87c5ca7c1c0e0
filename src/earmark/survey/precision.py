"""Each class's precision, from the verdicts on its random sample and from no others."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from earmark.corpus.labels import composed
from earmark.corpus.verdicts import DOUBTED, RIGHT
from earmark.review.cards import Card
from earmark.review.review_page import Cells, Judged
from earmark.scoring.bootstrap import binomial_interval

_SAME_START_SECONDS = 0.002


def judged_by(
    verdicts: Sequence[Cells], cards: Mapping[Card, Cells], sample: Sequence[Card], folder: Path
) -> Judged:
    """`cards` have the rows that the page would save for them. The later verdict counts."""
    judged, drawn = Judged(), set(sample)
    by_name = defaultdict(list)
    for card, cells in cards.items():
        by_name[_file_name(cells)].append(card)
    for verdict in verdicts:
        in_sample = bool(verdict.get("sample"))
        for card in by_name[_file_name(verdict)]:
            if (card in drawn or not in_sample) and _is_about(verdict, card, cards[card], folder):
                judged.on_cards[card, in_sample] = verdict
                break
        else:
            judged.others.append(verdict)
    for label, tally in sample_tallies(judged).items():
        if sure := tally.total() - tally[DOUBTED]:
            judged.precision[label] = binomial_interval(tally[RIGHT] / sure, sure)
    return judged


def sample_tallies(judged: Judged) -> dict[str, Counter[str]]:
    """Each class's verdicts in the sample."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for (card, in_sample), verdict in judged.on_cards.items():
        if in_sample:
            tallies[card.label][verdict["verdict"]] += 1
    return tallies


def _file_name(cells: Cells) -> str:
    return composed(Path(cells["path"]).name)


def _is_about(verdict: Cells, card: Card, cells: Cells, folder: Path) -> bool:
    """The survey's `folder` may have moved since."""
    inside = Path(card.recording.name).relative_to(folder)
    return (
        abs(float(verdict["start"]) - float(cells["start"])) < _SAME_START_SECONDS
        and composed(verdict["detected"]) == card.label
        and verdict.get("fingerprint", "") in ("", cells["fingerprint"])
        and (
            verdict["path"] == cells["path"]
            or composed(verdict["path"]).endswith(composed(f"/{inside}"))
        )
    )
