-- Who ran longest on a CPU during each of many waits. With a long run queue every wait spans a run
-- of every other thread, so pairing waits with runs would take the square of the queue's length.
-- Instead, one range of runs slides from wait to wait (Mo's algorithm) and keeps each thread's sum.

local ranking = require "tracelua.std.ranking"

local holders = {}

-- A tournament over the sums of `count` threads. Gives a function that adds to one's sum, and
-- another that tells the leader and its sum. Of equals, the first leads.
local function tournament(count)
  local leaves = 1
  while leaves < count do leaves = leaves * 2 end
  local sums, winners = {}, {}
  for slot = 1, leaves do
    sums[slot] = 0
    winners[leaves + slot - 1] = slot
  end
  for node = leaves - 1, 1, -1 do winners[node] = winners[2 * node] end

  local function add(slot, time)
    sums[slot] = sums[slot] + time
    local node = (leaves + slot - 1) // 2
    while node >= 1 do
      local winner, right = winners[2 * node], winners[2 * node + 1]
      if sums[right] > sums[winner] then winner = right end
      if winner == winners[node] and winner ~= slot then return end
      winners[node] = winner
      node = node // 2
    end
  end
  local function leader() return winners[1], sums[winners[1]] end
  return add, leader
end

-- One CPU's runs as arrays. `slots` numbers their threads from 1, and `utids` undoes that.
local function arrays_of(runs)
  local list = { starts = {}, stops = {}, slots = {}, utids = {} }
  local slot_of = {}
  for i, ts, dur, utid in runs:sort("ts"):each("ts", "dur", "utid") do
    if not slot_of[utid] then
      table.insert(list.utids, utid)
      slot_of[utid] = #list.utids
    end
    list.starts[i], list.stops[i], list.slots[i] = ts, ts + dur, slot_of[utid]
  end
  return list
end

-- The waits with the `first` and `last` run that each overlaps, ordered so that those move little.
local function with_ranges(waits, runs)
  local numbered = ranking.numbered(runs:sort("ts"), "n")
  return waits
    :asof(numbered:select("ts = ts + dur - 1", "first = n"), { direction = "forward" })
    :select("key", "ts", "dur", "first", "final = ts + dur - 1")
    :asof(numbered:select("final = ts", "last = n"), { on = "final" })
    :where("first <= last")
    :sort(tracelua.expr("(first // $1)", math.floor(math.sqrt(#runs)) + 1), "last")
end

-- Appends { key, utid, held_for } to `found` for each wait.
local function on_one_cpu(found, waits, runs)
  local list = arrays_of(runs)
  local starts, stops, slots = list.starts, list.stops, list.slots
  local add, leader = tournament(#list.utids)
  local function add_runs(from, to, sign)
    for i = from, to do add(slots[i], sign * (stops[i] - starts[i])) end
  end

  local low, high = 1, 0 -- the runs that are in the sums
  local function slide(first, last)
    if first > high or last < low then
      add_runs(low, high, -1)
      low, high = first, first - 1
    end
    add_runs(first, low - 1, 1)
    add_runs(high + 1, last, 1)
    add_runs(low, first - 1, -1)
    add_runs(last + 1, high, -1)
    low, high = first, last
  end

  for _, key, ts, dur, first, last in
    with_ranges(waits, runs):each("key", "ts", "dur", "first", "last") do
    slide(first, last)
    local before, after = math.max(ts - starts[first], 0), math.max(stops[last] - ts - dur, 0)
    add(slots[first], -before)
    add(slots[last], -after)
    local slot, time = leader()
    table.insert(found, { key = key, utid = list.utids[slot], held_for = time })
    add(slots[first], before)
    add(slots[last], after)
  end
end

--- For `waits` (ts, dur, cpu and `key`) and `runs` (ts, dur, cpu, utid; disjoint on each CPU): the
--- key, utid and held_for of each wait that overlaps a run.
function holders.of(waits, runs, key)
  waits = waits:select("ts", "dur", "cpu", "key = " .. key):where("dur > 0")
  runs = runs:intersect(waits:merge_overlaps { by = "cpu" }, { by = "cpu" }):where("dur > 0")
  local found = {}
  for _, cpu in runs:distinct("cpu"):each("cpu") do
    on_one_cpu(found, waits:where { cpu = cpu }, runs:where { cpu = cpu })
  end
  -- The empty table gives the columns their types, and ties utid to the trace.
  local none = waits:head(0):select("key"):concat(runs:head(0):select("utid", "held_for = dur"))
  return none:concat(tracelua.table(found, { "key", "utid", "held_for" }))
    :derive("held_for", "held_for", { unit = "ns" }):select(key .. " = key", "utid", "held_for")
end

return holders
