// The data that tracelua.timeline wrote, as lanes that can be searched by time.

function records({ columns, cells }) {
  const list = [];
  for (let at = 0; at < cells.length; at += columns.length) {
    list.push(Object.fromEntries(columns.map((name, i) => [name, cells[at + i]])));
  }
  return list;
}

// A lane has its keys, such as `cpu`, and an array for each column of its rows, in time order.
// `reach` is the latest end so far, which can be bisected even where rows overlap.
function lanesOf(name) {
  const layer = data.layers[name];
  if (!layer) return [];
  const { columns, cells } = layer.rows;
  const labels = layer.labels?.cells;
  const lanes = records(layer.lanes);
  for (const lane of lanes) {
    lane.columns = columns.map(() => []);
    Object.assign(lane, { layer: name, ts: [], reach: [] });
    for (let i = 2; i < columns.length; i++) lane[columns[i]] = lane.columns[i];
  }
  const labelAt = columns.indexOf("label");
  for (let at = 0, ts = 0; at < cells.length; at += columns.length) {
    const lane = lanes[cells[at]];
    ts += cells[at + 1];
    lane.ts.push(ts);
    lane.reach.push(Math.max(lane.reach.at(-1) ?? ts, ts + cells[at + 2]));
    for (let i = 2; i < columns.length; i++) {
      lane.columns[i].push(i === labelAt ? labels[cells[at + i]] : cells[at + i]);
    }
  }
  return lanes;
}

// How many of the sorted numbers are less than `limit`.
function countBelow(numbers, limit) {
  let low = 0;
  let high = numbers.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Calls `visit` with the position of each row that meets the time from `from` to `to`.
function eachRow(lane, from, to, visit) {
  for (let i = countBelow(lane.reach, from); i < lane.ts.length && lane.ts[i] <= to; i++) {
    if (lane.ts[i] + lane.dur[i] >= from) visit(i);
  }
}

// The share of a row's length that is covered, which is less than 1 only for merged rows.
function density(lane, i) {
  return lane.dur[i] > 0 ? 1 - lane.rest[i] / lane.dur[i] : 1;
}

function busyTime(lanes, from, to) {
  let sum = 0;
  for (const lane of lanes) {
    eachRow(lane, from, to, (i) => {
      const inside = Math.min(lane.ts[i] + lane.dur[i], to) - Math.max(lane.ts[i], from);
      sum += inside * density(lane, i);
    });
  }
  return sum;
}

function groupBy(list, keyOf) {
  const groups = new Map();
  for (const item of list) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

const threads = new Map(records(data.threads).map((thread) => [thread.utid, thread]));
const tracks = new Map(records(data.tracks).map((track) => [track.id, track]));
const gaps = records(data.gaps);
const suspends = records(data.suspends);
const runs = lanesOf("sched");

// Whether a gap harms a layer, by the tables from which that is built.
function harms(gap, layer) {
  if (gap.affects === null || gap.affects === layer) return true;
  if (gap.affects === "sched") return layer === "thread_state";
  return gap.affects === "ftrace_event" && layer !== "sample";
}

function threadName(utid) {
  const thread = threads.get(utid);
  return thread ? showTask(thread.name, thread.tid) : "a thread that is left out";
}
