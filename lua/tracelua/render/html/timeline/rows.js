// The rows that the timeline can show: one for each CPU, thread, other track of slices and counter.
// A row has a `name`, a `detail`, and `strips`, which lie under each other. A strip has its
// `lanes`, a `height`, paint(pen, scale, box) and describe(lane, i), which gives a tip's lines.

const STATES = [
  { name: "Running", colour: "c3", codes: ["Running"] },
  { name: "Runnable", colour: "c1", codes: ["R", "R+"] },
  { name: "Blocked", colour: "c2", codes: ["D", "DK", "D|K", "D|W"] },
  { name: "Asleep", codes: ["S", "I"] },
];
const OTHER_STATE = { name: "In state", colour: "c0" };
const DEEPEST = 40;

function stateOf(lane) {
  lane.kind ??= STATES.find(({ codes }) => codes.includes(lane.state)) ?? OTHER_STATE;
  return lane.kind;
}

// The lines of a tip. Of merged rows, only the longest one's `title` is known.
function describeInterval(lane, i, plural, title, more) {
  const when = `${showDuration(lane.dur[i])} from ${showTime(lane.ts[i])}`;
  const lines = [];
  if (lane.count[i] > 1) {
    lines.push(`${lane.count[i]} ${plural}, merged`);
    lines.push(`They cover ${showShare(density(lane, i))} of ${when}`);
    lines.push(`The longest: ${title}`);
  } else {
    lines.push(title, more, lane.dur[i] > 0 ? when : `At ${showTime(lane.ts[i])}`);
    if (lane.open[i]) lines.push("Its end was not recorded");
  }
  if (lane.lossy) lines.push("It overlaps a gap, so it may not have been so");
  return lines;
}

function runStrip(lanes, height) {
  const look = {
    colour(lane, i) {
      const thread = threads.get(lane.label[i]);
      return colourOf(thread?.process_name ?? thread?.name);
    },
    text: (lane, i) => threads.get(lane.label[i])?.name,
  };
  return {
    lanes,
    height,
    paint: (pen, scale, box) => paintIntervals(pen, scale, box, lanes, look),
    describe(lane, i) {
      const thread = threads.get(lane.label[i]);
      const process = thread && showProcess(thread);
      const title = threadName(lane.label[i]);
      return describeInterval(lane, i, "runs", title, process && `in ${process}`);
    },
  };
}

function stateStrip(lanes) {
  const rank = (lane) => (STATES.indexOf(stateOf(lane)) + STATES.length + 1) % (STATES.length + 1);
  const awake = lanes.filter((lane) => stateOf(lane).colour).sort((a, b) => rank(a) - rank(b));
  const asleep = lanes.filter((lane) => !stateOf(lane).colour);
  const look = { colour: (lane) => theme[stateOf(lane).colour] };
  return {
    lanes,
    height: 13,
    paint(pen, scale, box) {
      paintSleep(pen, scale, box, asleep);
      paintIntervals(pen, scale, box, awake, look);
    },
    describe(lane, i) {
      const { name } = stateOf(lane);
      const title = name === lane.state ? name : `${name} (${lane.state ?? "unknown"})`;
      return describeInterval(lane, i, "times", title, lane.label[i] && `in ${lane.label[i]}`);
    },
  };
}

function namedStrip(lanes, plural) {
  const text = (lane, i) => lane.label[i] ?? "unnamed";
  const look = { colour: (lane, i) => colourOf(lane.label[i]), text };
  look.leastAlpha = plural === "samples" ? 1 : 0.45;
  return {
    lanes,
    height: 16,
    paint: (pen, scale, box) => paintIntervals(pen, scale, box, lanes, look),
    describe: (lane, i) => describeInterval(lane, i, plural, text(lane, i)),
  };
}

// A strip for each depth of each track.
function sliceStrips(lanes) {
  const shown = lanes.filter((lane) => lane.depth < DEEPEST);
  shown.sort((a, b) => a.track_id - b.track_id || a.depth - b.depth);
  const levels = groupBy(shown, (lane) => `${lane.track_id} ${lane.depth}`);
  return [...levels.values()].map((level) => namedStrip(level, "slices"));
}

function counterStrip(lane, unit) {
  return {
    lanes: [lane],
    height: 28,
    holds: true,
    paint: (pen, scale, box) => paintCounter(pen, scale, box, lane, unit),
    describe(_, i) {
      const reading = showValue(lane.value[i], unit);
      if (lane.count[i] === 1) return [reading, `Since ${showTime(lane.ts[i])}`];
      const range = rangeOf(lane, i).map((value) => showValue(value, unit)).join(" to ");
      const when = `${showDuration(lane.dur[i])} from ${showTime(lane.ts[i])}`;
      return [`${lane.count[i]} readings, merged`, `${range} in ${when}`, `The last: ${reading}`];
    },
  };
}

function makeRow(fields) {
  const layers = [
    ...new Set(fields.strips.flatMap(({ lanes }) => lanes).map(({ layer }) => layer)),
  ];
  if (fields.kind === "cpu") layers.push("sched");
  const isOwn = (gap) => gap.cpu === null || (fields.cpu ?? gap.cpu) === gap.cpu;
  const isHarmful = (gap) => layers.some((layer) => harms(gap, layer));
  let own;
  return {
    ...fields,
    searched: `${fields.name} ${fields.detail}`.toLowerCase(),
    gaps: () => (own ??= gaps.filter((gap) => isOwn(gap) && isHarmful(gap))),
  };
}

function trackFields(track) {
  const owner = track.utid === null ? showProcess(track) : threadName(track.utid);
  const name = track.name ?? track.type ?? "unnamed";
  const cpu = /cpu ?\d/i.test(name) ? "" : `CPU ${track.cpu}`;
  return {
    name,
    detail: track.cpu === null ? owner : cpu,
    type: track.type,
    upid: track.upid,
    cpu: track.cpu,
  };
}

function cpuRows() {
  if (!data.layers.sched) return [];
  const byCpu = groupBy(runs, (lane) => lane.cpu);
  const cpus = [...new Set([...data.cpus.cells, ...byCpu.keys()])].sort((a, b) => a - b);
  return cpus.map((cpu) => {
    const strips = [runStrip(byCpu.get(cpu) ?? [], 16)];
    return makeRow({ kind: "cpu", name: `CPU ${cpu}`, detail: "", cpu, strips });
  });
}

// A main thread's name is often its process's, cut to 15 bytes.
function detailOf(thread) {
  if (thread.utid === 0) return "idle";
  if (thread.tid !== thread.pid) return showProcess(thread);
  return thread.process_name === thread.name ? "" : thread.process_name ?? "";
}

// `work(from, to)` ranks a thread: its time on a CPU, else in slices, else its samples.
function threadRow(thread, states = [], slices = [], samples = []) {
  const strips = sliceStrips(slices);
  if (samples.length > 0) strips.unshift(namedStrip(samples, "samples"));
  if (states.length > 0) strips.unshift(stateStrip(states));
  const running = states.filter((lane) => lane.state === "Running" && !lane.lossy);
  function work(from, to) {
    if (data.layers.thread_state) return busyTime(running, from, to);
    let sum = busyTime(slices.filter((lane) => lane.depth === 0), from, to);
    for (const lane of samples) eachRow(lane, from, to, (i) => (sum += lane.count[i]));
    return sum;
  }
  const { utid, upid } = thread;
  const detail = detailOf(thread);
  const row = makeRow({ kind: "thread", name: threadName(utid), detail, utid, upid, strips, work });
  row.searched += ` ${showProcess(thread).toLowerCase()}`;
  return row;
}

function makeRows() {
  const slices = groupBy(lanesOf("slice"), (lane) => tracks.get(lane.track_id)?.utid ?? null);
  const states = groupBy(lanesOf("thread_state"), (lane) => lane.utid);
  const samples = groupBy(lanesOf("sample"), (lane) => lane.utid);
  const rows = { cpus: cpuRows(), threads: new Map(), tracks: [], counters: [] };
  for (const [utid, thread] of threads) {
    const row = threadRow(thread, states.get(utid), slices.get(utid), samples.get(utid));
    rows.threads.set(utid, row);
  }
  for (const [id, lanes] of groupBy(slices.get(null) ?? [], (lane) => lane.track_id)) {
    if (!tracks.has(id)) continue;
    const outer = lanes.filter((lane) => lane.depth === 0);
    const work = (from, to) => busyTime(outer, from, to);
    const strips = sliceStrips(lanes);
    rows.tracks.push(makeRow({ kind: "track", ...trackFields(tracks.get(id)), strips, work }));
  }
  for (const lane of lanesOf("counter")) {
    const track = tracks.get(lane.track_id);
    if (!track) continue;
    const strips = [counterStrip(lane, track.unit)];
    rows.counters.push(makeRow({ kind: "counter", ...trackFields(track), strips, lane }));
  }
  return rows;
}

const rows = makeRows();
