// What is on the screen: the list of rows, the ruler, the map of the whole and the status line.

const NARROWEST = 50;
const FOLDED_STRIPS = 3;
const PADDING = 2;

const root = document.getElementById("timeline");
const part = (name) => root.querySelector(`.${name}`);
const list = part("list");
const whole = { from: data.from, to: Math.max(data.to, data.from + NARROWEST) };

const view = { ...whole };
const state = { pinned: [], finding: null, chosenFor: null, selection: null, listed: [] };
const unfolded = new WeakSet();

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text ?? "" });
}

// The strips of a row that are shown, each with its box.
function layout(row) {
  const strips = unfolded.has(row) ? row.strips : row.strips.slice(0, FOLDED_STRIPS);
  let top = PADDING;
  return strips.map((strip) => {
    const box = { top, height: strip.height - 1 };
    top += strip.height;
    return { strip, box };
  });
}

function labelButton(className, text, tip, action) {
  const button = element("button", className, text);
  button.dataset.tip = tip;
  button.setAttribute("aria-label", tip);
  button.addEventListener("click", () => {
    action();
    root.focus({ preventScroll: true });
  });
  return button;
}

function rowElement(row) {
  const line = element("div", `row ${row.kind}`);
  const label = line.appendChild(element("div", "label"));
  const names = label.appendChild(element("span", "names"));
  names.append(element("b", "", row.name), " ", element("small", "", row.detail));
  names.dataset.tip = `${row.name}\n${row.detail}`.trim();
  const more = row.strips.length - FOLDED_STRIPS;
  if (more > 0 && unfolded.has(row)) {
    label.append(labelButton("fold", "▴", "Hide the deeper slices", () => setFolded(row, true)));
  } else if (more > 0) {
    const unfold = () => setFolded(row, false);
    label.append(labelButton("fold", `+${more}`, "Show the deeper slices", unfold));
  }
  if (state.pinned.includes(row)) label.append(labelButton("pin", "×", "Unpin", () => unpin(row)));
  else label.append(labelButton("pin", "↑", "Pin to the top", () => pin(row)));

  const canvas = line.appendChild(document.createElement("canvas"));
  const height = layout(row).reduce((sum, { strip }) => sum + strip.height, PADDING + 1);
  canvas.style.height = `${Math.max(height, 19)}px`;
  state.listed.push({ row, canvas });
  return line;
}

// Lists the rows anew. They are chosen for the time that was in view at the last `chooseRows`.
function listRows() {
  state.listed = [];
  const elements = [];
  for (const section of chooseSections(state.chosenFor, state.pinned, part("search").value)) {
    const isOfPins = section.rows === state.pinned;
    const shown = section.rows.filter((row) => isOfPins || !state.pinned.includes(row));
    if (shown.length === 0) continue;
    const count = shown.length < section.all ? `${shown.length} of ${section.all}` : "";
    const title = element("div", "section", section.title);
    title.append(element("small", "", count));
    elements.push(title, ...shown.map(rowElement));
  }
  if (elements.length === 0) elements.push(element("p", "note", "Nothing here has that name."));
  const scrolled = list.scrollTop;
  list.replaceChildren(...elements);
  list.scrollTop = scrolled;
  paint();
}

function chooseRows() {
  state.chosenFor = { ...view };
  listRows();
}

function setFolded(row, isFolded) {
  if (isFolded) unfolded.delete(row);
  else unfolded.add(row);
  listRows();
}

function pin(row) {
  state.pinned = [row, ...state.pinned.filter((other) => other !== row)];
  list.scrollTop = 0;
  listRows();
}

function unpin(row) {
  state.pinned = state.pinned.filter((other) => other !== row);
  listRows();
}

function paintRow({ row, canvas }) {
  const [pen, scale] = prepare(canvas, view.from, view.to);
  const all = { top: 0, height: canvas.clientHeight };
  for (const { strip, box } of layout(row)) strip.paint(pen, scale, box);
  paintGaps(pen, scale, all, row.gaps());
  paintFinding(pen, scale, all, state.selection ?? state.finding);
}

const cellWidth = Math.max(...Object.values(data.layers).map((layer) => layer.width));

// The stretches of the view in which short rows are merged.
function coarseStretches({ from, to }) {
  if (cellWidth === 0) return [];
  const edges = [from, ...data.exact.flatMap((exact) => [exact.from, exact.to]), to];
  const stretches = [];
  for (let i = 0; i < edges.length; i += 2) {
    const ts = Math.max(edges[i], from);
    const dur = Math.min(edges[i + 1], to) - ts;
    if (dur > 0) stretches.push({ ts, dur });
  }
  return stretches;
}

function paintDetail(pen, scale, box) {
  if (cellWidth === 0) return;
  pen.fillStyle = theme.warn;
  pen.globalAlpha = 0.35;
  for (const { ts, dur } of coarseStretches(scale)) fillTime(pen, scale, box, ts, dur);
  pen.globalAlpha = 1;
  pen.fillStyle = theme.good;
  for (const { from, to } of data.exact) fillTime(pen, scale, box, from, to - from);
}

function paintRuler() {
  const [pen, scale] = prepare(part("ruler"), view.from, view.to);
  const least = Math.max(((view.to - view.from) / scale.width) * 100, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((times) => times * power).find((size) => size >= least);
  pen.fillStyle = theme.dim;
  const shift = data.offset % step;
  const first = Math.ceil((view.from + shift) / step) * step - shift;
  for (let ts = first, i = 0; ts <= view.to && i < 99; ts += step, i++) {
    const x = Math.round(scale.x(ts));
    const text = showTime(ts, step);
    pen.fillRect(x, 6, 1, 16);
    if (x + 4 + pen.measureText(text).width < scale.width) pen.fillText(text, x + 4, 11);
  }
  paintDetail(pen, scale, { top: 19, height: 3 });
  paintFinding(pen, scale, { top: 0, height: 22 }, state.selection ?? state.finding);
}

// The share of the CPUs that was busy in each of `count` equal parts of the whole. Without CPUs it
// is the work of the threads but idle, as a share of its greatest.
function loadIn(count) {
  const step = (whole.to - whole.from) / count;
  const starts = Array.from({ length: count }, (_, x) => whole.from + x * step);
  if (rows.cpus.length > 0) {
    const sound = runs.filter((lane) => !lane.lossy);
    return starts.map((ts) => busyTime(sound, ts, ts + step) / step / rows.cpus.length);
  }
  const busy = working([...rows.threads.values()].filter((row) => row.utid !== 0), whole, 100);
  const work = starts.map((ts) => busy.reduce((sum, row) => sum + row.work(ts, ts + step), 0));
  const most = Math.max(...work) || 1;
  return work.map((amount) => amount / most);
}

let load = []; // for each column of the map, kept until its width changes

function paintMap() {
  const [pen, scale] = prepare(part("map"), whole.from, whole.to);
  const box = { top: 0, height: 30 };
  if (load.length !== scale.width) load = loadIn(scale.width);
  pen.fillStyle = theme.c0;
  load.forEach((share, x) => pen.fillRect(x, 27, 1, -26 * share));
  paintGaps(pen, scale, box, gaps);
  paintDetail(pen, scale, { top: 27, height: 3 });
  pen.fillStyle = theme.bad;
  for (const { ts } of data.findings) {
    if (ts !== undefined) pen.fill(new Path2D(`M${scale.x(ts) - 4} 0h8l-4 6z`));
  }
  if (view.to - view.from < whole.to - whole.from) {
    paintFinding(pen, scale, box, { ts: view.from, dur: view.to - view.from });
  }
}

function writeStatus() {
  const length = view.to - view.from;
  const step = length / 1000;
  part("range").textContent = `${showDuration(length)} from ${showTime(view.from, step)}`;
  const isCoarse = coarseStretches(view).length > 0;
  const detail = part("detail");
  detail.classList.toggle("coarse", isCoarse);
  detail.textContent = "Full detail.";
  if (isCoarse) {
    const range = `--from ${seconds(view.from, step)}s --to ${seconds(view.to, step)}s`;
    const options = data.offset === 0 ? range : `--absolute ${range}`;
    const exception = data.exact[0] ? ", except in the green stretches around findings" : "";
    detail.textContent = `Coarse picture: rows shorter than ${showDuration(cellWidth)} may be `
      + `merged${exception}. For more detail, zoom in and make a report with `;
    detail.append(element("code", "", options), ".");
  }
  root.dataset.from = view.from;
  root.dataset.to = view.to;
}

function paint() {
  if (list.clientWidth === 0) return;
  const frame = list.getBoundingClientRect();
  const inSight = state.listed.filter(({ canvas }) => {
    const { top, bottom } = canvas.getBoundingClientRect();
    return bottom > frame.top - 60 && top < frame.bottom + 60;
  });
  root.style.setProperty("--scrollbar", `${list.offsetWidth - list.clientWidth}px`);
  inSight.forEach(paintRow);
  paintRuler();
  paintMap();
  writeStatus();
}

let isPaintDue = false;

function paintSoon() {
  if (isPaintDue) return;
  isPaintDue = true;
  requestAnimationFrame(() => {
    isPaintDue = false;
    paint();
  });
}

// Shows that much time from `from`, as far as the trace's bounds allow.
function show(from, length) {
  length = Math.min(Math.max(length, NARROWEST), whole.to - whole.from);
  view.from = Math.min(Math.max(from, whole.from), whole.to - length);
  view.to = view.from + length;
  writeStatus();
  paintSoon();
}

// Goes to a finding's time, and puts its thread first.
function showFinding(finding) {
  state.pinned = state.pinned.filter((row) => row !== rows.threads.get(state.finding?.utid));
  state.finding = finding;
  const all = whole.to - whole.from;
  if (finding.ts === undefined) show(whole.from, all);
  else if (finding.dur) show(finding.ts - finding.dur / 4, finding.dur * 1.5);
  else showAround(finding.ts, Math.min(all / 10, 2e8));

  const row = rows.threads.get(finding.utid);
  if (row) {
    unfolded.add(row);
    state.pinned = [row, ...state.pinned.filter((other) => other !== row)];
  }
  part("search").value = "";
  part("chosen").textContent = finding.text;
  list.scrollTop = 0;
  chooseRows();
}

// Centres a moment, with at most `length` in view, and less if only that has full detail.
function showAround(ts, length) {
  const exact = data.exact.find(({ from, to }) => from <= ts && ts < to) ?? whole;
  const from = Math.max(ts - length / 2, exact.from);
  show(from, Math.min(ts + length / 2, exact.to) - from);
}
