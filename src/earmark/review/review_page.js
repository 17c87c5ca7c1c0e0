"use strict";
// Users' text reaches the page only through textContent, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { title, store, classes, background } = data;

// An event in the random sample has a second card there, with a verdict of its own.
const DECKS = {
  "": data.cards.map((card) => ({ ...card, given: card.given[0], row: { ...card.row, sample: "" } })),
  sample: data.cards
    .filter((card) => card.drawn !== null)
    .sort((one, other) => one.drawn - other.drawn)
    .map((card) => ({ ...card, given: card.given[1], row: { ...card.row, sample: "yes" } })),
};
const cards = Object.values(DECKS).flat();

// Verdicts. Each has a key of its own, so two tabs of one page cannot undo each other's work.

const keyOf = ({ row }) =>
  JSON.stringify(["earmark", store, row.path, row.fingerprint, row.start, row.end, row.detected]) +
  row.sample;
const isJudged = (card) => Boolean(card.judgement?.verdict);
const undoable = [];

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    byId("no-store").hidden = false;
  }
}

// Of the browser's verdict and the one in a survey's list, the later counts.
function loadVerdicts() {
  for (const card of cards) {
    const stored = withStorage((storage) => JSON.parse(storage.getItem(keyOf(card))));
    const { verdict, label = "", judged = "" } = card.given ?? {};
    const isNewer = stored && !(Date.parse(judged) >= Date.parse(stored.judged));
    card.judgement = isNewer ? stored : { verdict, label, judged };
    showVerdict(card);
  }
}

function record(card, { verdict = "", label = "" }) {
  card.judgement = { verdict, label, judged: new Date().toISOString() };
  withStorage((storage) => storage.setItem(keyOf(card), JSON.stringify(card.judgement)));
  showVerdict(card);
}

function judge(card, verdict, label, thenMove = false) {
  const next = shown[shown.indexOf(card) + 1];
  undoable.push([card, card.judgement]);
  record(card, { verdict, label });
  if (view.get("kind") === "open") arrange(next);
  showProgress(!next);
  if (thenMove && next) goTo(next);
  else if (thenMove) byId("done").scrollIntoView({ block: "nearest" });
}

function undo() {
  if (!undoable.length) return;
  const [card, before] = undoable.pop();
  record(card, before);
  arrange(card);
  if (current !== card) changeView(new URLSearchParams({ deck: card.row.sample && "sample" }), card);
  reveal(card);
}

// The CSV, which corpus/verdicts.py reads.

const COLUMNS = "path start end detected score verdict label channel judged fingerprint sample".split(" ");
const FORMULA = /^'*(?![+-]?(\d+(\.\d+)?)?$)[=+\-@\t\r]/; // as in storage/csv_files.py

function csvCell(text) {
  const safe = FORMULA.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function save() {
  const own = cards.filter(isJudged).map((card) => ({ ...card.row, ...card.judgement }));
  const rows = [...data.others, ...own];
  const lines = [COLUMNS, ...rows.map((row) => COLUMNS.map((column) => csvCell(row[column] ?? "")))];
  // The byte-order mark tells Excel that this is UTF-8.
  const file = new Blob(["\ufeff", ...lines.map((cells) => `${cells.join(",")}\r\n`)], { type: "text/csv" });
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(file), download: `${title}-verdicts.csv` }).click();
}

// One player serves every card, since browsers limit how many a page may have.

const audio = new Audio();
let playing = null;

function stopPlaying() {
  audio.pause();
  playing?.part(".head").style.removeProperty("left");
  playing?.element.classList.remove("playing");
  playing = null;
}

function play(card) {
  stopPlaying();
  playing = card;
  card.element.classList.add("playing");
  audio.src = card.sound;
  audio.play().then(movePlayhead, () => {}); // refused if the next card has taken over already
}

const togglePlay = (card) => (playing === card ? stopPlaying() : play(card));

function movePlayhead() {
  if (!playing) return;
  playing.part(".head").style.left = `${(100 * audio.currentTime) / audio.duration}%`;
  requestAnimationFrame(movePlayhead);
}

// Cards.

let shown = [];
let current = null;

function build(card) {
  card.element = byId("card").content.firstElementChild.cloneNode(true);
  card.part = (selector) => card.element.querySelector(selector);
  const [from, to] = card.span;
  const length = `${card.seconds} s long${card.shortened ? ", shown in part" : ""}`;
  card.part("img").src = card.picture;
  Object.assign(card.part(".span").style, { left: `${100 * from}%`, width: `${100 * (to - from)}%` });
  card.part(".near").hidden = card.margin >= 0;
  card.part(".dot").classList.add(`c${classes.indexOf(card.row.detected) % 8}`);
  card.part(".label").textContent = card.row.detected;
  card.part(".score").textContent = card.score;
  card.part(".when").textContent = `${card.time ?? `At ${card.at}`} · ${length}`;
  card.part(".where").textContent = card.time ? `${card.at} into ${card.recording}` : card.recording;
  card.part(".player").onclick = () => togglePlay(card);
  card.element.addEventListener("focusin", () => select(card));
  card.element.addEventListener("click", () => select(card), true); // Safari does not focus buttons
  for (const button of card.part(".verdicts").children) {
    button.onclick = (event) => {
      if (event.detail > 1) return; // by the second click, another card may lie there
      if (button.value === "relabelled") askForLabel(card, false);
      else judge(card, card.judgement.verdict === button.value ? "" : button.value);
    };
  }
}

function showVerdict(card) {
  for (const button of card.part(".verdicts").children) {
    button.setAttribute("aria-pressed", button.value === card.judgement.verdict);
  }
  const relabelled = card.part("[value=relabelled]");
  relabelled.title = relabelled.textContent = card.judgement.label || "Label…";
}

function showProgress(atLastCard = false) {
  const deck = DECKS[byId("deck").value];
  const verdicts = deck.filter(isJudged).map((card) => card.judgement.verdict);
  const tally = ["right", "wrong", "relabelled", "unsure"]
    .map((verdict) => [verdicts.filter((one) => one === verdict).length, verdict])
    .flatMap(([count, verdict]) => (count ? `${count} ${verdict}` : []));
  const apart = cards.filter(isJudged).length - verdicts.length;
  const where = deck === DECKS.sample ? "outside the sample" : "in the sample";
  const detail = (tally.length ? `: ${tally.join(", ")}` : "") + (apart ? `; ${apart} more ${where}` : "");
  byId("progress").textContent = `${verdicts.length} of ${deck.length} judged${detail}`;
  byId("save").disabled = !cards.some(isJudged);
  byId("undo").disabled = !undoable.length;

  const chosen = deck.filter(isChosen);
  const open = chosen.filter((card) => !isJudged(card)).length;
  byId("none").hidden = chosen.length > 0;
  byId("done").hidden = !chosen.length || (open > 0 && !atLastCard);
  byId("done").textContent = open
    ? `That was the last card. ${open} before it ${open === 1 ? "has" : "have"} no verdict.`
    : "Done: each of these cards has a verdict. Now save the verdicts.";
}

function select(card) {
  current?.element.classList.remove("current");
  current = card;
  current?.element.classList.add("current");
}

function reveal(card) {
  card.element.focus({ preventScroll: true });
  card.element.scrollIntoView({ block: "nearest" });
  select(card);
}

function goTo(card) {
  if (!card) return;
  reveal(card);
  if (byId("autoplay").checked) play(card);
}

function isOnScreen(card) {
  const { top, bottom } = card.element.getBoundingClientRect();
  const middle = (top + bottom) / 2;
  return middle > byId("tools").getBoundingClientRect().bottom && middle < innerHeight;
}

// The view: the menus, and the place that a link led to. It is kept in the address, so that the
// menus and the cards agree after Back or a reload.

const MENUS = ["deck", "order", "class", "kind"];
const PLACES = ["site", "day", "hour", "recording", "row"];
const ORDERS = {
  "": (card) => Math.abs(card.margin),
  time: () => 0, // they come in that order
  score: (card) => -card.row.score,
};
const KINDS = { events: (card) => card.margin >= 0, near: (card) => card.margin < 0 };
const TAP_PIXELS = 12;
let view = new URLSearchParams();

function isChosen(card) {
  const label = classes[byId("class").value] ?? card.row.detected;
  const isThere = (key) => !view.has(key) || view.get(key) === String(card.place[key]);
  const isNear = !view.has("column") || Math.abs(card.place.column - view.get("column")) <= view.get("reach");
  const isKind = KINDS[byId("kind").value]?.(card) ?? true;
  return card.row.detected === label && PLACES.every(isThere) && isNear && isKind;
}

function arrange(wanted) {
  view = new URLSearchParams(location.hash.slice(1));
  for (const menu of MENUS.map(byId)) {
    menu.value = view.get(menu.id);
    menu.selectedIndex = Math.max(0, menu.selectedIndex);
  }
  const inSample = byId("deck").value === "sample";
  const rank = inSample ? ORDERS.time : ORDERS[byId("order").value];
  shown = DECKS[byId("deck").value]
    .filter((card) => isChosen(card) && !(view.get("kind") === "open" && isJudged(card)))
    .sort((one, other) => rank(one) - rank(other));
  stopPlaying();
  byId("cards").replaceChildren(...shown.map((card) => card.element));
  byId("order").hidden = inSample;
  byId("about-sample").hidden = !inSample;
  byId("place").hidden = !view.has("at");
  byId("place").textContent = `${view.get("at")} ✕`;
  select(shown.includes(wanted) ? wanted : (shown.find((card) => !isJudged(card)) ?? shown[0]));
  showProgress();
}

function changeView(changed, wanted) {
  history.pushState(null, "", `#${changed}`);
  arrange(wanted);
}

function lead(place) {
  changeView(new URLSearchParams(place));
  showCards();
}

function showCards() {
  byId("review").scrollIntoView();
  if (current) reveal(current);
}

function onClick(event) {
  tabbed = false;
  const link = event.target.closest("a[href^='#']");
  const lane = event.target.closest("svg[data-class]");
  if (link) {
    event.preventDefault();
    lead(link.hash.slice(1));
  } else if (lane) {
    const { left, width } = lane.getBoundingClientRect();
    const { row, name } = lane.closest(".row").dataset;
    const [column, reach] = [event.clientX - left, TAP_PIXELS].map((x) => Math.round((x / width) * data.columns));
    lead({ row, column, reach, class: lane.dataset.class, order: "time", at: `part of ${name}` });
  }
}

// Another label.

const spelling = (label) => label.normalize().toLowerCase().replace(/\s/g, "");

function askForLabel(card, thenMove) {
  const known = [...new Set([...classes, ...cards.flatMap((one) => one.judgement.label || [])])];
  const choose = (typed) => {
    byId("relabel").close();
    // "Dog " must not become a class beside "dog".
    const label = known.find((one) => spelling(one) === spelling(typed)) ?? typed.trim();
    if (!label) return;
    const isBackground = background.map(spelling).includes(spelling(label));
    if (label === card.row.detected) judge(card, "right", "", thenMove);
    else if (isBackground && !classes.includes(label)) judge(card, "wrong", "", thenMove);
    else judge(card, "relabelled", label, thenMove);
  };
  const buttonFor = (label) =>
    Object.assign(document.createElement("button"), {
      type: "button",
      textContent: label,
      onclick: () => choose(label),
    });
  byId("known").replaceChildren(...known.filter((one) => one !== card.row.detected).map(buttonFor));
  byId("label").value = card.judgement.label;
  byId("label").form.onsubmit = (event) => {
    event.preventDefault();
    choose(byId("label").value);
  };
  byId("relabel").showModal();
  byId("label").select();
}

// Keys.

const move = (steps) => () => goTo(shown[shown.indexOf(current) + steps]);
const KEYS = {
  " ": () => togglePlay(current),
  r: () => judge(current, "right", "", true),
  w: () => judge(current, "wrong", "", true),
  u: () => judge(current, "unsure", "", true),
  l: () => askForLabel(current, true),
  backspace: undo,
  arrowleft: move(-1),
  arrowright: move(1),
};
let tabbed = false; // then Space belongs to the control that has the focus

function onKey(event) {
  const action = KEYS[event.key.toLowerCase()];
  tabbed ||= event.key === "Tab";
  const pressesControl = tabbed && event.key === " " && event.target.matches("button, summary, input, select");
  if (!action || byId("relabel").open || pressesControl || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (event.repeat && !event.key.startsWith("Arrow")) return; // a held key judges nothing unheard
  if (action === undo) return undo();
  if (!current) return;
  // Out of sight, the first key only shows which card the next one will act on.
  const wasOnScreen = isOnScreen(current);
  reveal(wasOnScreen ? current : (shown.find((card) => !isJudged(card) && isOnScreen(card)) ?? current));
  if (wasOnScreen || event.key === " ") action();
}

cards.forEach(build);
loadVerdicts();
arrange();
for (const menu of MENUS.map(byId)) {
  menu.onchange = () => {
    view.set(menu.id, menu.value);
    changeView(view);
    if (!tabbed) showCards();
  };
}
byId("place").onclick = () => lead({});
byId("undo").onclick = undo;
byId("save").onclick = save;
byId("cancel").onclick = () => byId("relabel").close();
audio.onended = stopPlaying;
addEventListener("click", onClick);
addEventListener("keydown", onKey);
for (const event of ["popstate", "pageshow"]) addEventListener(event, () => arrange(current));
addEventListener("storage", () => {
  loadVerdicts();
  showProgress();
});
