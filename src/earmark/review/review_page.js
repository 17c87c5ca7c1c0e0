"use strict";
// Users' text reaches the page only through textContent, never as markup.

const byId = (id) => document.getElementById(id);
const { title, store, classes, background, cards } = JSON.parse(byId("data").textContent);

// Verdicts. Each has a key of its own, so two tabs of one page cannot undo each other's work.

const keyOf = ({ row }) =>
  JSON.stringify(["earmark", store, row.path, row.fingerprint, row.start, row.end, row.detected]);

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("no-store").hidden = false;
  }
}

function loadVerdicts() {
  withStorage((storage) => {
    for (const card of cards) card.judgement = JSON.parse(storage.getItem(keyOf(card)));
  });
  cards.forEach(showVerdict);
  showProgress();
}

function judge(card, verdict, label = "") {
  card.judgement = verdict ? { verdict, label, judged: new Date().toISOString() } : null;
  withStorage((storage) =>
    verdict
      ? storage.setItem(keyOf(card), JSON.stringify(card.judgement))
      : storage.removeItem(keyOf(card)),
  );
  showVerdict(card);
  showProgress();
}

// The CSV, which corpus/verdicts.py reads.

const COLUMNS = "path start end detected score verdict label channel judged fingerprint".split(" ");
const FORMULA = /^'*(?![+-]?(\d+(\.\d+)?)?$)[=+\-@\t\r]/; // as in storage/csv_io.py

function csvCell(text) {
  const safe = FORMULA.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function save() {
  const rows = cards.filter((card) => card.judgement).map((card) => ({ ...card.row, ...card.judgement }));
  const lines = [COLUMNS, ...rows.map((row) => COLUMNS.map((column) => csvCell(row[column])))];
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

const ORDERS = {
  doubt: (card) => Math.abs(card.margin),
  time: () => 0, // they come in that order
  score: (card) => -card.row.score,
};
const KINDS = {
  all: () => true,
  events: (card) => card.margin >= 0,
  near: (card) => card.margin < 0,
  open: (card) => !card.judgement,
};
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
  card.part(".score").textContent = Number(card.row.score).toFixed(3);
  card.part(".when").textContent = `${card.time ?? `At ${card.at}`} · ${length}`;
  card.part(".where").textContent = card.time ? `${card.at} into ${card.recording}` : card.recording;
  card.part(".where").title = card.recording;
  card.part(".player").onclick = () => togglePlay(card);
  card.element.addEventListener("focusin", () => select(card));
  card.element.addEventListener("click", () => select(card)); // Safari does not focus buttons
  for (const button of card.part(".verdicts").children) {
    button.onclick = () => {
      if (card.judgement?.verdict === button.value) judge(card, null);
      else if (button.value === "relabelled") askForLabel(card, false);
      else judge(card, button.value);
    };
  }
}

function showVerdict(card) {
  for (const button of card.part(".verdicts").children) {
    button.setAttribute("aria-pressed", button.value === card.judgement?.verdict);
  }
  const relabelled = card.part("[value=relabelled]");
  relabelled.title = relabelled.textContent = card.judgement?.label || "Label…";
}

function showProgress() {
  const verdicts = cards.flatMap((card) => card.judgement?.verdict ?? []);
  const count = (verdict) => `${verdicts.filter((one) => one === verdict).length} ${verdict}`;
  const tally = verdicts.length ? `: ${count("right")}, ${count("wrong")}` : "";
  byId("progress").textContent = `${verdicts.length} of ${cards.length} judged${tally}`;
  byId("save").disabled = !verdicts.length;
}

function arrange() {
  const label = classes[byId("class").value];
  const rank = ORDERS[byId("order").value];
  shown = cards
    .filter(KINDS[byId("kind").value])
    .filter((card) => label === undefined || card.row.detected === label)
    .sort((one, other) => rank(one) - rank(other));
  stopPlaying();
  byId("cards").replaceChildren(...shown.map((card) => card.element));
  byId("none").hidden = shown.length > 0;
  select(shown.find((card) => !card.judgement) ?? shown[0]);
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

function move(steps) {
  const next = shown[shown.indexOf(current) + steps];
  if (!next) return;
  reveal(next);
  if (byId("autoplay").checked) play(next);
}

// Another label.

const spelling = (label) => label.normalize().toLowerCase().replace(/\s/g, "");

function askForLabel(card, thenMove) {
  const known = [...new Set([...classes, ...cards.flatMap((one) => one.judgement?.label || [])])];
  const choose = (typed) => {
    byId("relabel").close();
    // "Dog " must not become a class beside "dog".
    const label = known.find((one) => spelling(one) === spelling(typed)) ?? typed.trim();
    if (!label) return;
    const isBackground = background.map(spelling).includes(spelling(label));
    if (label === card.row.detected) judge(card, "right");
    else if (isBackground && !classes.includes(label)) judge(card, "wrong");
    else judge(card, "relabelled", label);
    if (thenMove) move(1);
  };
  const buttonFor = (label) =>
    Object.assign(document.createElement("button"), {
      type: "button",
      textContent: label,
      onclick: () => choose(label),
    });
  byId("known").replaceChildren(...known.filter((one) => one !== card.row.detected).map(buttonFor));
  byId("label").value = "";
  byId("label").form.onsubmit = (event) => {
    event.preventDefault();
    choose(byId("label").value);
  };
  byId("relabel").showModal();
}

// Keys.

const judging = (verdict) => () => {
  judge(current, verdict);
  move(1);
};
const KEYS = {
  " ": () => togglePlay(current),
  r: judging("right"),
  w: judging("wrong"),
  u: judging("unsure"),
  l: () => askForLabel(current, true),
  backspace: () => judge(current, null),
  arrowleft: () => move(-1),
  arrowright: () => move(1),
};

function onKey(event) {
  const action = KEYS[event.key.toLowerCase()];
  const pressesControl = event.key === " " && event.target.matches("#save, summary, input");
  const elsewhere = byId("relabel").open || event.target.matches("select") || pressesControl;
  if (!action || !current || elsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (event.repeat && !event.key.startsWith("Arrow")) return; // a held key judges nothing unheard
  reveal(current);
  action();
}

cards.forEach(build);
loadVerdicts();
arrange();
for (const id of ["order", "class", "kind"]) {
  byId(id).onchange = () => {
    arrange();
    // After a click, the keys go back to the cards. Someone who tabbed here keeps the menu.
    if (byId(id).dataset.clicked && current) reveal(current);
  };
  byId(id).onpointerdown = () => (byId(id).dataset.clicked = "yes");
  byId(id).onblur = () => delete byId(id).dataset.clicked;
}
byId("save").onclick = save;
byId("cancel").onclick = () => byId("relabel").close();
audio.onended = stopPlaying;
addEventListener("keydown", onKey);
addEventListener("storage", loadVerdicts);
