// The mouse and the keyboard.

const REACH = 3; // pixels within which the pointer finds a row

const places = data.findings.filter(({ ts, utid }) => ts !== undefined || utid !== undefined);

function timeAt(event, { from, to } = view) {
  const { left, width } = part("ruler").getBoundingClientRect();
  return from + ((event.clientX - left) / width) * (to - from);
}

function timeInPixels(count) {
  return (count / part("ruler").clientWidth) * (view.to - view.from);
}

function zoom(factor, ts = (view.from + view.to) / 2) {
  const length = Math.max((view.to - view.from) * factor, NARROWEST);
  show(ts - ((ts - view.from) / (view.to - view.from)) * length, length);
}

function pan(ns) {
  show(view.from + ns, view.to - view.from);
}

// The row of a strip under a time, or else the nearest within reach, as { lane, i }.
function nearest(strip, ts) {
  if (strip.holds) {
    const [lane] = strip.lanes;
    const i = countBelow(lane.ts, ts) - 1;
    return i < 0 ? null : { lane, i };
  }
  const reach = timeInPixels(REACH);
  let best = null;
  for (const lane of strip.lanes) {
    eachRow(lane, ts - reach, ts + reach, (i) => {
      const distance = Math.max(lane.ts[i] - ts, ts - lane.ts[i] - lane.dur[i], 0);
      if (!best || distance < best.distance) best = { lane, i, distance };
    });
  }
  return best;
}

// What the pointer is over: { row, ts }, with `strip`, `lane` and `i` if it is over something.
function pointedAt(event) {
  const { row } = state.listed.find(({ canvas }) => canvas === event.target) ?? {};
  if (!row) return null;
  const y = event.clientY - event.target.getBoundingClientRect().top;
  const ts = timeAt(event);
  const { strip } = layout(row).findLast(({ box }, i) => i === 0 || box.top <= y) ?? {};
  return { row, ts, strip, ...(strip && nearest(strip, ts)) };
}

function tipFor({ row, ts, strip, lane, i }) {
  const lines = lane ? strip.describe(lane, i) : [showTime(ts)];
  const reach = timeInPixels(1);
  const holds = (stretch) => stretch.ts - reach <= ts && ts <= stretch.ts + stretch.dur + reach;
  const gap = row.gaps().find(holds);
  if (gap) {
    const where = gap.cpu === null ? "" : ` on CPU ${gap.cpu}`;
    const what = gap.count > 1 ? `${gap.count} gaps in` : "A gap of";
    lines.push(`${what} ${showDuration(gap.dur)}${where}: ${gap.reason}`);
  }
  if (suspends.some(holds)) lines.push("The system was suspended");
  return lines.filter(Boolean).join("\n");
}

// Follows the pointer until it is released. `finish` is told whether it moved.
function drag(start, move, finish) {
  if (start.button !== 0) return;
  const ended = new AbortController();
  const options = { signal: ended.signal };
  let hasMoved = false;
  addEventListener("pointermove", (event) => {
    hasMoved ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > REACH;
    if (hasMoved) move(event);
  }, options);
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, () => {
      ended.abort();
      finish?.(hasMoved || type === "pointercancel");
    }, options);
  }
}

function dragToPan(start) {
  const before = { ...view, scrollTop: list.scrollTop };
  const pointed = pointedAt(start);
  drag(start, (event) => {
    show(before.from + timeAt(start, before) - timeAt(event, before), before.to - before.from);
    list.scrollTop = before.scrollTop + start.clientY - event.clientY;
  }, (hasMoved) => {
    if (hasMoved || pointed.lane?.layer !== "sched") return;
    const row = rows.threads.get(pointed.lane.label[pointed.i]);
    if (row) pin(row);
  });
}

function dragToSelect(start) {
  drag(start, (event) => {
    const [ts, end] = [timeAt(start), timeAt(event)].sort((a, b) => a - b);
    state.selection = { ts, dur: end - ts };
    part("ruler").dataset.tip = showDuration(end - ts);
    paintSoon();
  }, () => {
    delete part("ruler").dataset.tip;
    if (state.selection) show(state.selection.ts, state.selection.dur);
    state.selection = null;
  });
}

function stepFinding(step) {
  if (places.length === 0) return;
  const at = state.finding ? places.indexOf(state.finding) + step : Math.min(step, 0);
  showFinding(places.at(at % places.length));
}

const ACTIONS = {
  "zoom-in": () => zoom(0.5),
  "zoom-out": () => zoom(2),
  earlier: () => pan((view.from - view.to) / 5),
  later: () => pan((view.to - view.from) / 5),
  up: () => list.scrollBy(0, -60),
  down: () => list.scrollBy(0, 60),
  whole() {
    show(whole.from, whole.to - whole.from);
    chooseRows();
  },
  busiest: chooseRows,
  next: () => stepFinding(1),
  previous: () => stepFinding(-1),
  search: () => part("search").focus(),
};

const KEYS = new Map(Object.entries({
  w: "zoom-in", "+": "zoom-in", "=": "zoom-in", s: "zoom-out", "-": "zoom-out",
  a: "earlier", arrowleft: "earlier", d: "later", arrowright: "later",
  arrowup: "up", arrowdown: "down", 0: "whole", b: "busiest", n: "next", p: "previous",
  "/": "search",
}));

root.addEventListener("keydown", (event) => {
  if (event.target === part("search")) {
    if (event.key === "Escape" || event.key === "Enter") root.focus({ preventScroll: true });
    return;
  }
  const action = KEYS.get(event.key.toLowerCase());
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  ACTIONS[action]();
});

// Over the names the wheel scrolls, as it does where zooming out would change nothing.
root.addEventListener("wheel", (event) => {
  if (event.target.localName !== "canvas") return;
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    pan(timeInPixels((event.deltaX || event.deltaY) * unit));
  } else if (event.deltaY > 0 && view.to - view.from >= whole.to - whole.from) {
    return;
  } else {
    const ts = event.target === part("map") ? undefined : timeAt(event);
    zoom(2 ** ((event.deltaY * unit) / 240), ts);
  }
  event.preventDefault();
}, { passive: false });

list.addEventListener("pointermove", (event) => {
  const pointed = pointedAt(event);
  if (pointed) event.target.dataset.tip = event.buttons ? "" : tipFor(pointed);
});
list.addEventListener("pointerdown", (event) => {
  if (event.target.localName === "canvas") dragToPan(event);
});
list.addEventListener("dblclick", (event) => {
  const { lane, i, strip } = pointedAt(event) ?? {};
  if (lane?.dur[i] > 0 && !strip.holds) show(lane.ts[i] - lane.dur[i] / 10, lane.dur[i] * 1.2);
});
list.addEventListener("scroll", paintSoon);
part("ruler").addEventListener("pointerdown", dragToSelect);
part("map").addEventListener("pointerdown", (start) => {
  const centre = (event) => pan(timeAt(event, whole) - (view.from + view.to) / 2);
  centre(start);
  drag(start, centre);
});
part("search").addEventListener("input", () => {
  list.scrollTop = 0;
  chooseRows();
});
for (const button of root.querySelectorAll("[data-action]")) {
  button.addEventListener("click", ACTIONS[button.dataset.action]);
}
for (const link of document.querySelectorAll("[data-finding]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    showFinding(data.findings[link.dataset.finding]);
    root.scrollIntoView({ block: "nearest" });
    root.focus({ preventScroll: true });
  });
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  readTheme();
  paint();
});
addEventListener("resize", paintSoon);

const notes = [];
if (data.unplaced > 0) notes.push("Some data was lost at an unknown time, so it is not shaded.");
if (data.is_cut) notes.push("The threads and tracks with the fewest rows are left out.");
part("remarks").textContent = notes.join(" ");
for (const entry of root.querySelectorAll(".legend li")) {
  const shown = { gap: gaps.length > 0, suspend: suspends.length > 0 };
  entry.hidden = !(shown[entry.className] ?? data.layers.thread_state);
}
root.hidden = false;
readTheme();
chooseRows();
