// Painting lanes on a canvas. A `scale` has the times `from` and `to`, the `width` in pixels, and
// x(ts). A `box` has the `top` and `height` of a strip.

const FONT = "11px system-ui, sans-serif";
const PHANTOM_ALPHA = 0.25;

const theme = {};
const hues = new Map();

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  for (const name of ["dim", "link", "bad", "warn", "good", "c0", "c1", "c2", "c3"]) {
    theme[name] = style.getPropertyValue(`--${name}`).trim();
  }
  theme.isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  hues.clear();

  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const pen = tile.getContext("2d");
  pen.fillStyle = theme.bad;
  for (let i = 0; i < 6; i++) pen.fillRect(i, 5 - i, 1, 1);
  theme.hatch = pen.createPattern(tile, "repeat");
}

// Names that differ only in their numbers, as those of frames do, get one colour.
function colourOf(name) {
  if (!hues.has(name)) {
    let hash = 7;
    for (const letter of String(name).replace(/\d+/g, "")) {
      hash = (hash * 31 + letter.codePointAt(0)) % 100003;
    }
    hues.set(name, `hsl(${(hash * 137) % 360} ${theme.isDark ? "45% 62%" : "58% 70%"})`);
  }
  return hues.get(name);
}

// Sizes a canvas to its place on the page, and gives its blank context and its scale.
function prepare(canvas, from, to) {
  const width = canvas.clientWidth;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  pen.textBaseline = "middle";
  return [pen, { from, to, width, x: (ts) => ((ts - from) / (to - from)) * width }];
}

// Fills a stretch of time, at least a pixel wide.
function fillTime(pen, scale, box, ts, dur) {
  if (ts > scale.to || ts + dur < scale.from) return;
  const left = Math.max(scale.x(ts), 0);
  const right = Math.min(scale.x(ts + dur), scale.width);
  pen.fillRect(left, box.top, Math.max(right - left, 1), box.height);
}

function paintBar(pen, box, left, right, colour, text) {
  pen.fillStyle = colour;
  pen.fillRect(left, box.top, right - left - 0.5, box.height);
  if (!text || right - left < 28) return;
  pen.save();
  pen.beginPath();
  pen.rect(left, box.top, right - left - 3, box.height);
  pen.clip();
  pen.fillStyle = "#10141a";
  pen.fillText(text, left + 3, box.top + box.height / 2 + 0.5);
  pen.restore();
}

// Rows that are wide enough become bars. The others add to `pixels`, which have for each column the
// share that is `covered`, and the `colour` of the row that covers `most`.
function paintLane(pen, scale, box, lane, look, pixels) {
  eachRow(lane, scale.from, scale.to, (i) => {
    const left = Math.max(scale.x(lane.ts[i]), 0);
    const right = Math.min(scale.x(lane.ts[i] + lane.dur[i]), scale.width);
    if (lane.count[i] === 1 && right - left >= 3) {
      paintBar(pen, box, left, right, look.colour(lane, i), look.text?.(lane, i));
      return;
    }
    const share = density(lane, i);
    for (let x = Math.floor(left); x < right || x === Math.floor(left); x++) {
      const part = Math.max((Math.min(right, x + 1) - Math.max(left, x)) * share, 1e-9);
      pixels.covered[x] += part;
      if (part > pixels.most[x]) {
        pixels.most[x] = part;
        pixels.colour[x] = look.colour(lane, i);
      }
    }
  });
}

// A column is as tall as it is busy, or with `leastAlpha` as opaque, and one with any row in it is
// never blank. The lanes of a strip are piled on each other, the first lowest.
function paintIntervals(pen, scale, box, lanes, look) {
  const piled = new Float64Array(scale.width + 1);
  for (const lane of lanes) {
    const alpha = lane.lossy ? PHANTOM_ALPHA : 1;
    const pixels = { covered: piled.map(() => 0), most: piled.map(() => 0), colour: [] };
    pen.globalAlpha = alpha;
    paintLane(pen, scale, box, lane, look, pixels);
    pixels.colour.forEach((colour, x) => {
      const covered = Math.min(pixels.covered[x], 1);
      pen.fillStyle = colour;
      if (look.leastAlpha) {
        pen.globalAlpha = alpha * (look.leastAlpha + (1 - look.leastAlpha) * covered);
        pen.fillRect(x, box.top, 1, box.height);
        return;
      }
      const height = Math.min(Math.max(covered * box.height, 1.5), box.height - piled[x]);
      piled[x] += height;
      pen.fillRect(x, box.top + box.height - piled[x], 1, height);
    });
  }
  pen.globalAlpha = 1;
}

// Sleep is a thin line, which tells it from a time at which the state is not known.
function paintSleep(pen, scale, box, lanes) {
  const line = { top: box.top + box.height - 1, height: 1 };
  pen.fillStyle = theme.c0;
  for (const lane of lanes) {
    pen.globalAlpha = lane.lossy ? PHANTOM_ALPHA : 0.7;
    let until = -Infinity;
    eachRow(lane, scale.from, scale.to, (i) => {
      const end = lane.ts[i] + lane.dur[i];
      if (scale.x(end) < until) return;
      fillTime(pen, scale, line, lane.ts[i], lane.dur[i]);
      until = scale.x(end) + 1;
    });
  }
  pen.globalAlpha = 1;
}

function rangeOf(lane, i) {
  return lane.count[i] > 1 ? [lane.low[i], lane.high[i]] : [lane.value[i], lane.value[i]];
}

// Each reading holds until the next. A column spans its lowest and highest, so no spike is hidden.
// The scale is that of the readings in view, and is written in the corner.
function paintCounter(pen, scale, box, lane, unit) {
  const lows = new Float64Array(scale.width + 1).fill(Infinity);
  const highs = new Float64Array(scale.width + 1).fill(-Infinity);
  const spread = (from, to, low, high) => {
    if (to < scale.from || low === null || high === null) return;
    const last = Math.min(scale.x(to), scale.width);
    for (let x = Math.max(Math.floor(scale.x(from)), 0); x <= last; x++) {
      lows[x] = Math.min(lows[x], low);
      highs[x] = Math.max(highs[x], high);
    }
  };
  const first = Math.max(countBelow(lane.ts, scale.from) - 1, 0);
  for (let i = first; i < lane.ts.length && lane.ts[i] <= scale.to; i++) {
    const end = lane.ts[i] + lane.dur[i];
    spread(lane.ts[i], end, ...rangeOf(lane, i));
    spread(end, lane.ts[i + 1] ?? data.to, lane.value[i], lane.value[i]);
  }
  const least = Math.min(...lows);
  const most = Math.max(...highs);
  if (least > most) return;

  const floor = Math.min(least, 0);
  const range = Math.max(most, 0) - floor || 1;
  const y = (value) => box.top + (box.height - 1) * (1 - (value - floor) / range);
  pen.fillStyle = theme.c1;
  lows.forEach((low, x) => {
    if (low > highs[x]) return;
    pen.globalAlpha = 0.15;
    pen.fillRect(x, y(low), 1, y(0) + 1 - y(low));
    pen.globalAlpha = 0.75;
    pen.fillRect(x, y(highs[x]), 1, y(low) - y(highs[x]) + 1);
  });
  pen.globalAlpha = 1;
  const text = [...new Set([showValue(least, unit), showValue(most, unit)])].join(" to ");
  const width = pen.measureText(text).width + 8;
  pen.clearRect(scale.width - width, box.top + box.height - 12, width, 12);
  pen.fillStyle = theme.dim;
  pen.fillText(text, scale.width - width + 4, box.top + box.height - 5.5);
}

// One path for all, so that the gaps of several CPUs are not darker where they overlap.
function paintGaps(pen, scale, box, list) {
  pen.beginPath();
  const path = { fillRect: (...edges) => pen.rect(...edges) };
  for (const gap of list) fillTime(path, scale, box, gap.ts, gap.dur);
  pen.fillStyle = theme.hatch;
  pen.globalAlpha = 0.45;
  pen.fill();
  pen.fillStyle = theme.dim;
  pen.globalAlpha = 0.18;
  for (const { ts, dur } of suspends) fillTime(pen, scale, box, ts, dur);
  pen.globalAlpha = 1;
}

// The time of the chosen finding: a tint between two lines.
function paintFinding(pen, scale, box, finding) {
  if (finding?.ts === undefined) return;
  const dur = finding.dur ?? 0;
  pen.fillStyle = theme.link;
  pen.globalAlpha = 0.07;
  fillTime(pen, scale, box, finding.ts, dur);
  pen.globalAlpha = 0.9;
  fillTime(pen, scale, box, finding.ts, 0);
  fillTime(pen, scale, box, finding.ts + dur, 0);
  pen.globalAlpha = 1;
}
