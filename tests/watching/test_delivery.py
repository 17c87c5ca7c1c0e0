"""Notifications when services fail, and the clock when audio is late or lost."""

import json
import time
from itertools import accumulate

import made
import pytest
from hypothesis import given
from hypothesis import strategies as st
from watching.made_servers import Web, until

from earmark.detection.finder import Event
from earmark.watching import delivery
from earmark.watching.delivery import Outages, Outbox, Service
from earmark.watching.feed import ArrivalClock
from earmark.watching.notices import Notice


def alert(label="scream"):
    return Notice("start", "hall", event=Event(0, 1, label, 0.9, made.noise(1)))


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(delivery, "_FIRST_PAUSE", 0.01)


def test_alerts_are_retried_in_order_and_arrive_once():
    statuses = iter([500] * 5)
    with Web(lambda *_: (next(statuses, 200), {}, b"")) as web:
        outbox = Outbox(Service(1, f"json://{web.host}"))
        for label in "abc":
            outbox.put(alert(label))
        until(web.taken)
        outbox.close()
        outbox.wait_until(time.monotonic() + 30)
    assert [one["message"].split()[1] for one in web.taken()] == ["a", "b", "c"]


def test_a_server_that_refuses_the_sound_gets_the_words():
    with Web(lambda _, body: (413 if len(body) > 1000 else 200, {}, b"")) as web:
        Outbox(Service(1, f"json://{web.host}")).put(alert())
        assert "scream" in until(web.taken)[0]["message"]


def test_a_lost_alert_is_reported(monkeypatch, capfd):
    monkeypatch.setattr(delivery, "RETRY_SECONDS", 0.05)
    with Web(lambda *_: (500, {}, b"")) as web:
        Outbox(Service(1, f"json://{web.host}")).put(notice := alert())
        until(lambda: f"lost: {json.dumps(notice.line())}" in capfd.readouterr().err)


def test_a_full_outbox_gives_up_its_oldest(monkeypatch, capfd):
    monkeypatch.setattr(delivery, "_MOST_WAITING", 2)
    statuses = [500]
    with Web(lambda *_: (statuses[-1], {}, b"")) as web:
        outbox = Outbox(Service(1, f"json://{web.host}"))
        for label in "abcd":
            outbox.put(alert(label))
            until(lambda: web.requests)
        statuses.append(200)
        until(lambda: len(web.taken()) == 3)
    assert [one["message"].split()[1] for one in web.taken()] == ["a", "c", "d"]
    assert '"label": "b"' in capfd.readouterr().err


@pytest.mark.parametrize(
    ("form", "markup"), [("html", "<b>"), ("markdown", "[a](b)"), ("text", "@everyone")]
)
def test_a_label_stays_text(form, markup):
    with Web() as web:
        assert Service(1, f"json://{web.host}?format={form}").send(alert(f"before {markup} after"))
    (message,) = (one["message"] for one in web.taken())
    assert "after" in message
    assert markup not in message


@given(st.lists(st.integers(1, 2000), max_size=60))
def test_people_hear_of_few_outages_and_never_believe_a_deaf_source_up(pauses):
    outages, at, told, downs = Outages(), 0, "up", []
    for number, pause in enumerate(pauses):
        at, kind = at + pause, ("down", "up")[number % 2]
        if news := outages.news(Notice(kind, "hall"), at):
            assert told != news.kind
            told = news.kind
            downs += [at] * (told == "down")
        assert told == "down" or kind == "up"
    assert all(later - first >= 3600 for first, later in zip(downs, downs[3:], strict=False))
    news = outages.news(Notice("heartbeat", "hall"), at + 3600)
    assert (news.kind if news else told) == ("up", "down")[len(pauses) % 2]


@given(st.integers(0, 30), st.integers(0, 30), st.integers(0, 99))
def test_times_are_true_around_audio_that_is_lost_or_held_up(lost, held, position):
    """Blocks last a second. The loss follows the 20th, and the hold-up the 60th."""
    clock = ArrivalClock()
    for end in range(1, 101):
        recorded = end + lost * (end > 20)
        clock.add(1, max(recorded, 60 + lost + held) if end > 60 else recorded)
    assert clock.age(position + 0.5, 1000) == 1000 - (position + 0.5 + lost * (position >= 20))


@pytest.mark.parametrize(
    ("gaps", "on_time"),
    [([0.25] * 9, True), ([0.001] * 9, False), ([0.25, 9, 0.001, 0.22, 0.22], False)],
    ids=["live", "a file", "catching up"],
)
def test_only_a_stream_that_has_caught_up_may_be_left_to_collect(gaps, on_time):
    clock = ArrivalClock()
    for at in accumulate(gaps):
        clock.add(0.25, at)
    assert clock.is_on_time() == on_time
