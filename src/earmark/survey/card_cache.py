"""The pictures and sounds of a survey's cards. Only a new card's recording is opened again."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from earmark.audio.hearing import Hearing
from earmark.errors import EarmarkError
from earmark.parallel import all_cores
from earmark.review.cards import Card
from earmark.review.excerpts import read_excerpts, window
from earmark.review.review_page import Shown
from earmark.storage.files import atomic
from earmark.study.digests import digest
from earmark.survey.batches import Listed


def shown_cards(
    cards: Sequence[Card], recordings: Sequence[Listed], hearing: Hearing, page: Path, cache: Path
) -> dict[Card, Shown]:
    """Without those whose recordings can no longer be read."""
    known = {}
    with suppress(OSError, ValueError, TypeError):
        known = {key: Shown(*own) for key, own in json.loads(cache.read_text()).items()}
    keys = {
        card: digest([recordings[card.recording.number], window(card, hearing), hearing.rate])
        for card in cards
    }
    new = defaultdict(list)
    for card in cards:
        if keys[card] not in known:
            new[card.recording].append(card)
    with all_cores(len(new) > 1) as cores:
        jobs = ((own, own) for own in new.values())
        for own, made in cores.map(partial(_shown, hearing, page), jobs):
            known |= {keys[own[index]]: one for index, one in made.items()}
    shown = {card: known[key] for card, key in keys.items() if key in known}
    with atomic(cache) as partial_cache:
        partial_cache.write_text(json.dumps({keys[card]: one for card, one in shown.items()}))
    return shown


def _shown(hearing: Hearing, page: Path, cards: Sequence[Card]) -> dict[int, Shown]:
    made, file = {}, cards[0].recording.file
    with suppress(EarmarkError, FileNotFoundError):
        for index, excerpt in read_excerpts(cards, hearing):
            made[index] = Shown.of(excerpt, file, page, hearing.rate)
    return made
