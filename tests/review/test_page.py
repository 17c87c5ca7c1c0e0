"""The page as people use it: in a browser, and then as a corpus."""

import csv
import io
from dataclasses import replace

import made
import numpy as np
import pytest
from playwright.sync_api import expect

import earmark
from earmark.commands.corpora import CorpusReader
from earmark.errors import EarmarkError
from earmark.review import cards as review_cards

KINDS = ["whistle", "hum", "knock", "whistle", "hum", "knock"]
NIGHT = made.scene(20, [(1 + 3 * at, made.sound(kind, 70 + at)) for at, kind in enumerate(KINDS)])
HOSTILE = '=cmd|"<img src=x onerror=alert(1)>", é'


def entries(*corpora):
    with CorpusReader(annotated=True).entries(corpora) as (found, _):
        return found


def pressed(page):
    return page.locator("[aria-pressed=true]").all_text_contents()


def test_verdicts_survive_a_reload_and_train_a_model(model_file, corpus, tmp_path, visit):
    night = made.write(tmp_path / "nights/a</script>/20270101_235950.wav", NIGHT)
    made.write(tmp_path / "nights/b/20270101_235950.wav", made.scene(4, [(1, made.sound("hum"))]))
    done = made.earmark("detect", model_file, "nights", "--report", "night.html", cwd=tmp_path)
    printed = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["label"] for row in printed] == [*KINDS, "hum"]

    page = visit(tmp_path / "night.html")
    expect(page.locator("h1")).to_have_text("7 events in 24 s of audio")
    assert page.locator("#hours .hour").all_inner_texts() == ["4\n23", "3\n00"]
    page.select_option("#class", label="knock")
    assert page.locator("article .label").all_text_contents() == ["knock"] * 2
    page.select_option("#class", label="All classes")
    page.select_option("#order", "time")
    expect(page.locator(".where").first).to_have_text("0:00 into a</script>/20270101_235950.wav")

    page.locator("article").first.focus()
    page.keyboard.press("Space")
    page.wait_for_function("audio.currentTime > 0 && audio.duration > 1.5")
    for key in ("r", "ArrowRight", "w", "u", "l"):
        page.keyboard.press(key)
    page.keyboard.type(HOSTILE)
    page.keyboard.press("Enter")
    page.locator("article").nth(5).get_by_text("Label…").click()
    page.keyboard.type(" WHISTLE\n")
    page.locator("article").nth(6).get_by_text("Label…").click()
    page.keyboard.type("Other\n")
    page.reload()
    assert pressed(page) == ["Right", "Wrong", "Unsure", HOSTILE, "whistle", "Wrong"]

    verdicts = made.saved_verdicts(page, tmp_path / "Downloads/verdicts.csv")
    assert "'=cmd" in verdicts.read_text()
    judged = {0: "whistle", 1: "background", 3: HOSTILE, 4: "whistle", 5: "background"}
    assert [(one.file, one.label, one.start, one.annotated) for one in entries(verdicts)] == [
        (night, label, pytest.approx(float(printed[at]["onset"]), abs=1e-3), False)
        for at, label in judged.items()
    ]
    better = earmark.train([corpus, verdicts], method="sep")
    assert (better.notes["clips"], better.background) == (35, ["background"])
    assert HOSTILE in better.classes


def test_a_stream_can_be_trained_on_and_pages_keep_their_own_verdicts(model_file, tmp_path, visit):
    pcm = (NIGHT[: 6 * made.RATE] * 32767).astype("<i2").tobytes()
    for name in ("one.html", "two.html"):
        list(earmark.detect(model_file, io.BytesIO(pcm), report=tmp_path / name))
    one, again, two = (visit(tmp_path / f"{name}.html") for name in ("one", "one", "two"))
    one.locator("article").first.focus()
    one.keyboard.press("r")
    expect(again.locator("#progress")).to_contain_text("1 of 2")
    again.locator("article").first.focus()
    again.keyboard.press("ArrowRight")
    again.keyboard.press("r")
    two.reload()
    assert pressed(two) == []
    expect(one.locator("#progress")).to_contain_text("2 of 2")
    scores = earmark.evaluate(
        model_file, made.saved_verdicts(one, tmp_path / "verdicts.csv")
    ).scores
    assert scores.iloc[-1][["events", "recall"]].tolist() == [2, 1]


def test_a_full_page_counts_all_and_keeps_the_doubtful(model_file, tmp_path, visit, monkeypatch):
    monkeypatch.setattr(review_cards, "MAX_EVENTS", 2)
    monkeypatch.setattr(review_cards, "MAX_NEAR_MISSES", 1)
    model = earmark.Model.load(model_file).with_background(["hum", "knock"])
    model = replace(model, slope=2.0)  # so that scores differ
    night = made.scene(20, [(1 + 3 * at, made.sound("whistle", 70 + at)) for at in range(6)])
    scores = sorted(event.score for event in earmark.detect(model, night, threshold=0))
    threshold = (scores[1] + scores[2]) / 2
    events = earmark.detect(model, night, threshold=threshold, report=tmp_path / "page.html")
    assert len(list(events)) == 4

    page = visit(tmp_path / "page.html")
    expect(page.locator("h1")).to_contain_text("4 events")
    expect(page.locator("#left-out")).to_contain_text("2 of 4 events and 1 of 2 near misses")
    page.select_option("#order", "score")
    assert page.locator(".score").all_text_contents() == [f"{one:.3f}" for one in scores[:0:-1]]
    assert [one.is_visible() for one in page.locator(".near").all()] == [False] * 4 + [True]


def test_a_night_without_events_has_a_page_that_marks_what_was_dead(model_file, tmp_path, visit):
    night = made.write(tmp_path / "a.wav", np.r_[made.noise(20), np.full(20 * made.RATE, 0.5)])
    with pytest.raises(EarmarkError, match="dead or stuck"):
        list(earmark.detect(model_file, night, threshold=1, report=tmp_path / "page.html"))
    page = visit(tmp_path / "page.html")
    expect(page.locator("h1")).to_have_text("No events in 20 s of audio")
    expect(page.locator("details.flag")).to_contain_text("dead or stuck")
    expect(page.locator("header > #dead")).to_contain_text("for 20 s, in a.wav")
    lane, lost = (page.locator(part).bounding_box() for part in (".lane svg", "rect.lost"))
    assert lost["x"] == pytest.approx(lane["x"] + lane["width"] / 2, abs=5)


def test_a_page_replaces_only_a_page_and_only_with_a_search(model_file, tmp_path):
    page, night = tmp_path / "page.html", made.write(tmp_path / "a.wav", made.noise(2))
    with pytest.raises(EarmarkError, match="not a review page"):
        earmark.detect(model_file, night, report=night)
    for _ in range(2):
        list(earmark.detect(model_file, night, report=page))
    before = page.read_bytes()
    with pytest.raises(EarmarkError, match="no such file"):
        list(earmark.detect(model_file, tmp_path / "typo.wav", report=page))
    assert page.read_bytes() == before


@pytest.fixture(scope="module")
def season_page(model_file, tmp_path_factory):
    """North has two nights; south has one, which is dead, and later a quiet hour."""
    folder = tmp_path_factory.mktemp("season")
    made.write(folder / "north/20270101_210000.wav", NIGHT)
    made.write(folder / "north/20270103_230000.wav", NIGHT[: 6 * made.RATE])
    made.write(folder / "south/20270101_010000.wav", np.full(20 * made.RATE, 0.5))
    made.write(folder / "south/20270103_000000.wav", made.noise(5))
    list(earmark.detect(model_file, folder, report=folder / "page.html", on_error=lambda _: None))
    return folder / "page.html"


def test_dead_unrecorded_and_quiet_look_different(season_page, visit):
    page = visit(season_page)
    states = page.locator("#map td a").evaluate_all("cells => cells.map(one => one.className)")
    assert states == ["active", "unrecorded", "active", "lost", "unrecorded", "quiet"]
    hours = [one.get_attribute("title") for one in page.locator(".hour").all()]
    assert hours[1::2] + hours[-1:] == ["not recorded", "0 events in 5 s", "dead or damaged"]


def test_each_place_leads_to_its_cards_and_back_leads_away(season_page, visit):
    page = visit(season_page)
    cards, lane = page.locator("article"), page.locator("svg[aria-label=knock]")
    page.select_option("#class", label="hum")
    page.locator("#map td a").nth(2).click()
    expect(cards).to_have_count(2)
    expect(cards.first).to_be_in_viewport()
    page.go_back()
    page.reload()
    assert page.locator(".label").all_text_contents() == ["hum"] * 3
    expect(page.locator("#class option:checked")).to_have_text("hum")

    page.locator(".hour").first.click()
    expect(cards).to_have_count(6)
    lane.click(position={"x": lane.bounding_box()["width"] * 6.9 / 20, "y": 9})
    expect(page.locator(".where")).to_have_text(["0:06 into north/20270101_210000.wav"])
    page.get_by_text("4 recordings").click()
    page.locator("#recordings a").last.click()
    expect(page.locator("#none")).to_be_visible()
    page.click("#place")
    expect(cards).to_have_count(8)


def test_keys_undo_a_mistake_and_judge_only_what_is_seen(season_page, visit):
    page = visit(season_page)
    progress, press = page.locator("#progress"), page.keyboard.press
    press("w")
    expect(progress).to_have_text("0 of 8 judged")
    for key in ("r", "w", "Backspace", "u"):
        press(key)
    assert pressed(page) == ["Right", "Unsure"]
    page.locator("#order").focus()
    press("l")
    page.keyboard.type("cat\n")
    page.get_by_role("button", name="cat").click()
    expect(page.locator("#label")).to_have_value("cat")
    page.keyboard.type("dog\n")
    expect(progress).to_have_text("3 of 8 judged: 1 right, 1 relabelled, 1 unsure")

    page.select_option("#kind", "open")
    for left in range(5, 0, -1):
        expect(page.locator("article")).to_have_count(left)
        expect(page.locator("#done")).to_be_hidden()
        press("w")
    expect(page.locator("#done")).to_be_in_viewport()
    press("Backspace")
    expect(page.locator("article.current")).to_have_count(1)


def test_a_double_click_judges_once_and_a_deck_resumes_where_it_was_left(season_page, visit):
    page = visit(season_page)
    page.set_viewport_size({"width": 375, "height": 700})
    page.select_option("#deck", "sample")
    for _ in range(5):
        page.keyboard.press("r")
    page.select_option("#deck", "")
    page.select_option("#kind", "open")
    page.get_by_role("button", name="Wrong").first.dblclick()
    expect(page.locator("#progress")).to_have_text("1 of 8 judged: 1 wrong; 5 more in the sample")
    page.select_option("#kind", "")
    page.select_option("#deck", "sample")
    page.keyboard.press("w")
    assert pressed(page) == ["Right"] * 5 + ["Wrong"]
