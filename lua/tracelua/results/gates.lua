-- --max-regression: whether the whole interval of a change is within a limit, or beyond it.

local conditions = require "tracelua.results.conditions"
local fail = require "tracelua.base.fail"
local measures = require "tracelua.results.measures"
local params = require "tracelua.script.params"
local statistics = require "tracelua.results.statistics"
local units = require "tracelua.base.units"

local gates = {}

local EXAMPLE_AMOUNTS = { ns = "5ms", bytes = "10M" }

local MOST_RUNS = 10000 -- that are worth suggesting
local AMOUNTS = { ns = "duration", bytes = "size" }

local function absolute(text, unit)
  local amount = params.convert("number", text)
  if amount or unit and not AMOUNTS[unit] then return amount end
  if unit then return (params.convert(AMOUNTS[unit], text)) end
  return params.convert("duration", text) or params.convert("size", text)
end

local function limit_of(gate, unit)
  local percent = params.convert("number", gate.amount:match("^(.-)%s*%%$") or "")
  local limit = percent and percent / 100 or absolute(gate.amount, unit)
  if unit == "ratio" and not percent and limit and limit > 1 then
    fail.usage("--max-regression %s: %s is a ratio, so that would allow %.15g percentage points; "
      .. "write %s=%s%% for a share of the base, or %s=%.15g for so many points", gate.text,
      gate.name, limit * 100, gate.name, gate.amount, gate.name, limit / 100)
  end
  if limit and limit >= 0 then return limit, percent ~= nil end
  fail.usage("--max-regression %s: the limit must be a share such as 3%% or an amount such as %s",
    gate.text, EXAMPLE_AMOUNTS[unit] or "2")
end

--- The gates that the options ask for. Raises if one is wrong, so that no trace is loaded in vain.
function gates.parse(texts, declaration)
  local list = {}
  for i, text in ipairs(texts or {}) do
    local name, amount = text:match("^(.-[^%s])%s*=%s*([^=]*)$")
    if not name then fail.usage("--max-regression takes NAME=LIMIT, not '%s'", text) end
    list[i] = { text = text, name = name, amount = amount }
    limit_of(list[i], measures.rule(declaration, name:match("^[^.[]*"), name:match("%.([^.%]]+)$")))
  end
  return list
end

-- An interval narrows as the root of the runs. `reach` is from the estimate to the bound that lies
-- across the limit, and `margin` from the estimate to the limit.
local function advice(runs, reach, margin)
  local needed = runs * (reach / margin) ^ 2
  if needed ~= needed or needed == math.huge and margin ~= 0 then return "more runs may decide" end
  if needed > MOST_RUNS then return "the change is too near the limit for more runs to decide" end
  return ("about %d runs a side would decide"):format(math.max(math.ceil(needed), runs + 1))
end

local function signed(value, unit)
  local is_signed = unit == "change" or value <= 0
  return (is_signed and "" or "+") .. units.format(value, unit)
end

--- The exit status and a detail for a measure, as each side has it, against a limit. The limit is
--- a share of the base if `relative`, and then nothing worse than a base of 0 is within it.
function gates.decide(base, head, limit, relative)
  local distance = relative and statistics.change or statistics.delta
  local from, to = statistics.percentile(base.samples, 50), statistics.percentile(head.samples, 50)
  local middle, unit = distance(from, to), relative and "change" or head.unit
  local low, high = statistics.interval(base.samples, head.samples, distance)
  local detail = ("%s to %s: %s, between %s and %s"):format(units.format(from, head.unit),
    units.format(to, head.unit), signed(middle, unit), signed(low, unit), signed(high, unit))

  if head.better == "higher" then middle, low, high = -middle, -high, -low end
  if high <= limit then return fail.DONE, detail end
  if low > limit then return fail.CHECK, detail end
  local runs, bound = math.min(#base.samples, #head.samples), middle > limit and low or high
  return fail.INCONCLUSIVE, detail .. "; " .. advice(runs, bound - middle, limit - middle)
end

local function judge(gate, survey, base, head, rows)
  local before, after = base.by_name[gate.name], head.by_name[gate.name]
  local known, min_runs = after or before, survey.options.min_runs
  if not known then conditions.absent(gate.name, rows, survey.declaration) end
  if not known.better then
    fail.usage("the metric does not say whether a lower or a higher %s is `better`", gate.name)
  end
  local limit, relative = limit_of(gate, known.unit)
  local hidden = base:hidden_runs(known) + head:hidden_runs(known)
  if hidden > 0 then conditions.hidden(gate.name, hidden) end
  local n_base = before and #before.samples or 0
  local n_head = after and #after.samples or 0
  if math.min(n_base, n_head) < min_runs then
    return fail.INCONCLUSIVE,
      ("%d runs of base and %d of head give it, and %d are needed"):format(n_base, n_head, min_runs)
  end
  return gates.decide(before, after, limit, relative)
end

--- Adds a check to the survey for each gate. `base` and `head` are sets of measures.
function gates.judge(list, survey, base, head, rows)
  for _, gate in ipairs(list) do
    local judged, status, detail = pcall(judge, gate, survey, base, head, rows)
    if not judged then status, detail = fail.explain(status) end
    survey:check("max-regression " .. gate.text, status, detail)
  end
end

return gates
