-- How each measure moved from one side's runs to the other's: the rows of `compare`.

local core = require "tracelua.core"
local measures = require "tracelua.results.measures"
local statistics = require "tracelua.results.statistics"

local changes = {}

--- In the order that rows are shown.
changes.VERDICTS = { "worse", "changed", "better", "new", "gone", "noise", "too few", "cut" }

local RANKS = {}
for i, verdict in ipairs(changes.VERDICTS) do
  RANKS[verdict] = i
end

local FIELDS = {
  "base", "head", "change", "low", "high", "delta", "delta_low", "delta_high", "unit", "better",
}

local function finite(number) return number and math.abs(number) < math.huge and number or nil end

local function verdict_of(row)
  if row.delta_low <= 0 and row.delta_high >= 0 then return "noise" end
  if not row.better then return "changed" end
  return (row.delta_low > 0) == (row.better == "lower") and "worse" or "better"
end

local function measure_change(row, base, head, min_runs)
  row.delta = statistics.delta(row.base, row.head)
  row.change = row.base ~= 0 and statistics.change(row.base, row.head) or nil
  if math.min(#base, #head) < min_runs then return "too few" end
  row.delta_low, row.delta_high = statistics.interval(base, head, statistics.delta)
  if row.change then
    local low, high = statistics.interval(base, head, statistics.change)
    row.low, row.high = finite(low), finite(high)
  end
  return verdict_of(row)
end

--- The row for a measure as each side has it; either may be nil. A field without a value is null.
--- `hidden` counts the runs in which a cut may have hidden it. Those that remain are then the ones
--- in which it was large, so it gets no interval.
function changes.row(base, head, min_runs, hidden)
  local known = head or base
  local row = { name = known.name, unit = known.unit or base and base.unit, better = known.better }
  row.n_base = base and #base.samples or 0
  row.n_head = head and #head.samples or 0
  row.base = base and statistics.percentile(base.samples, 50)
  row.head = head and statistics.percentile(head.samples, 50)
  if hidden and hidden > 0 then
    row.verdict, row.cut = "cut", hidden
  elseif base and head then
    row.verdict = measure_change(row, base.samples, head.samples, min_runs)
  elseif #known.samples < min_runs then
    row.verdict = "too few"
  else
    row.verdict = head and "new" or "gone"
  end
  for _, field in ipairs(FIELDS) do
    row[field] = row[field] or core.null
  end
  return row
end

-- How far a row moved, for ranking those that did. A step away from 0 is the farthest.
local function size(row)
  if RANKS[row.verdict] > RANKS.better then return 0 end
  return row.change == core.null and math.huge or math.abs(row.change)
end

--- A row for each measure of the two sets. What got worse leads: the result's own numbers, then the
--- rows of its tables, and of those the greatest change.
function changes.rows(base, head, declaration, min_runs)
  local rows, measure_of = {}, {}
  for i, match in ipairs(measures.matched(base, head)) do
    local hidden = base:hidden_runs(match.known) + head:hidden_runs(match.known)
    rows[i] = changes.row(match.base, match.head, min_runs, hidden)
    measure_of[rows[i]] = match.known
  end
  local in_order = measures.order(declaration)
  table.sort(rows, function(a, b)
    local x, y = measure_of[a], measure_of[b]
    if a.verdict ~= b.verdict then return RANKS[a.verdict] < RANKS[b.verdict] end
    if x.row and y.row and size(a) ~= size(b) then return size(a) > size(b) end
    return in_order(x, y)
  end)
  return rows
end

return changes
