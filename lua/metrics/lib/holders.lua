-- Who ran longest on a CPU during each of many waits. With a long run queue every wait spans a run
-- of every other thread, so pairing waits with runs would take the square of the queue's length.
-- Instead, one range of runs slides from wait to wait (Mo's algorithm) and keeps each thread's sum.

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

-- How many of some ascending times are at most `limit`.
local function count_up_to(times, limit)
  local low, high = 0, #times
  while low < high do
    local middle = (low + high + 1) // 2
    if times[middle] <= limit then low = middle else high = middle - 1 end
  end
  return low
end

-- The waits with the `first` and `last` run that each overlaps, ordered so that those move little.
local function with_ranges(waits, list)
  local block = math.floor(math.sqrt(#list.starts)) + 1
  local ranged = waits
    :derive("first", function(row) return count_up_to(list.stops, row.ts) + 1 end)
    :derive("last", function(row) return count_up_to(list.starts, row.ts + row.dur - 1) end)
  return ranged:derive("block", ranged:col("first") // block):sort("block", "last")
end

local function on_one_cpu(waits, runs)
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

  local utids, times = {}, {}
  local ranged = with_ranges(waits, list)
  for _, run, ts, dur, first, last in ranged:each("run", "ts", "dur", "first", "last") do
    if first <= last then
      slide(first, last)
      local before, after = math.max(ts - starts[first], 0), math.max(stops[last] - ts - dur, 0)
      add(slots[first], -before)
      add(slots[last], -after)
      local slot, time = leader()
      utids[run], times[run] = list.utids[slot], time
      add(slots[first], before)
      add(slots[last], after)
    end
  end
  return waits:select("run"):derive("utid", function(row) return utids[row.run] end)
    :derive("held_for", function(row) return times[row.run] end, { unit = "ns" })
    :where("held_for", ">", 0)
end

--- For `waits` (ts, dur, cpu, and the key `run`) and `runs` (ts, dur, cpu, utid; disjoint on each
--- CPU): run, utid and held_for. Nil if no wait overlaps a run.
function holders.of(waits, runs)
  waits = waits:select("ts", "dur", "cpu", "run"):where("dur", ">", 0)
  runs = runs:intersect(waits:merge_overlaps { by = "cpu" }, { by = "cpu" }):where("dur", ">", 0)
  local found
  for _, cpu in runs:distinct("cpu"):each("cpu") do
    local part = on_one_cpu(waits:where { cpu = cpu }, runs:where { cpu = cpu })
    found = found and found:concat(part) or part
  end
  return found
end

return holders
