-- Where the samples fell, and under what: the question that `perf report` answers.

local profile = require "metrics.lib.profile"
local rows = require "metrics.lib.rows"

-- For each choice of `by`: the columns that make a row, and how they are shown.
local VIEWS = {
  symbol = { keys = { "location", "dso" }, shown = { "symbol = location", "dso" }, nests = true },
  dso = { keys = { "dso" }, shown = { "dso" }, nests = true },
  thread = { keys = { "utid" }, shown = { "tid", "thread_name", "process_name" } },
  process = { keys = { "upid" }, shown = { "pid", "process_name" } },
}

local function with(name, list) return { name, table.unpack(list) } end

local function event_totals(trace, samples)
  local all = trace.sample:group_by("event")
    :agg("nr_samples = count()", "total_period = sum(period)")
  local passed = samples:group_by("event")
    :agg("nr_non_filtered_samples = count()", "total_non_filtered_period = sum(period)")
  local lost = trace.perf_events:select("event", "nr_lost_samples", "nr_dropped_samples")
  local sums = {}
  for i, name in ipairs {
    "total_period", "total_non_filtered_period", "nr_samples", "nr_non_filtered_samples",
    "nr_lost_samples", "nr_dropped_samples",
  } do
    sums[i] = ("%s = sum(%s)"):format(name, name)
  end
  return all:concat(passed):concat(lost):group_by("event"):agg(sums):where("nr_samples", ">", 0)
end

-- The leaves that their own stack does not hold: it is missing, or lacks its user half, or the
-- hardware gave a more exact address. A nil dso matches nothing, so those are matched without it.
local function outside_their_stacks(leaves, frames, keys)
  local by = with("stack_id", keys)
  leaves = leaves:join(frames:where { depth = 0 }, { by = by, how = "anti" })
  frames = frames:join(leaves, { by = "stack_id", how = "semi" })
  local unmapped = { dso = tracelua.null }
  return leaves:where("dso", "~=", tracelua.null):join(frames, { by = by, how = "anti" })
    :concat(leaves:where(unmapped)
      :join(frames:where(unmapped), { by = { table.unpack(by, 1, #by - 1) }, how = "anti" }))
end

-- A sample counts once for each function or file that its stack holds, however often it recurs.
local function total_periods(trace, samples, keys)
  local leaves = samples:group_by(with("event", with("stack_id", keys))):agg("period = sum(period)")
  local stacks = leaves:group_by("event", "stack_id"):agg("period = sum(period)")
  local groups = with("event", keys)
  return trace.stack_frame:distinct(with("stack_id", keys)):join(stacks, { by = "stack_id" })
    :group_by(groups):agg("total_period = sum(period)")
    :concat(outside_their_stacks(leaves, trace.stack_frame, keys)
      :group_by(groups):agg("total_period = sum(period)"))
end

local function ranking(trace, samples, events, params)
  local view = VIEWS[params.by]
  local groups, nests = with("event", view.keys), view.nests and #trace.stack_frame > 0
  local found = samples:group_by(groups):agg("samples = count()", "period = sum(period)")
  if nests then
    found = found:concat(total_periods(trace, samples, view.keys)):group_by(groups)
      :agg("samples = sum(samples)", "period = sum(period)", "total_period = sum(total_period)")
  elseif params.sort == "total" and view.nests then
    tracelua.missing("stack_frame")
  end

  local first, second = "-period", nests and "-total_period" or "-samples"
  if nests and params.sort == "total" then first, second = second, first end
  found = found:sort(first, second)
  if params.top > 0 then found = found:head(params.top, { by = "event" }) end
  local whole = params.relative and "total_non_filtered_period" or "total_period"
  found = events:select("event", "whole = " .. whole):join(found, { by = "event" })
  found = rows.share(found, "period", found:col("whole"), "self")
  if not nests then
    return found:select("event", "self", "samples", "period", table.unpack(view.shown))
  end
  return rows.share(found, "total_period", found:col("whole"), "total")
    :select("event", "self", "total", "samples", "period", table.unpack(view.shown))
end

local function output(...)
  return {
    key = { "event", ... },
    columns = {
      self = { unit = "ratio", better = "lower", help = "share of the event's period spent in it" },
      total = { unit = "ratio", better = "lower", help = "the same, with all that it called" },
      period = { better = "lower", help = "the sum of its own samples' periods" },
    },
  }
end

return metric {
  name = "hotspots", version = "1.0.0", api = 1,
  summary = "The functions, files or threads that perf's samples fell in",
  needs = { "sample" },
  uses = { "stack_frame", "dso" },
  params = profile.params {
    by = { default = "symbol", choices = { "symbol", "dso", "thread", "process" }, help = "a row" },
    sort = { default = "self", choices = { "self", "total" }, help = "the share to rank by" },
    relative = { default = false, help = "shares are of the samples that pass the filters" },
    top = { default = 20, min = 0, help = "rows to show for each event; 0 for all" },
  },
  outputs = {
    by_symbol = output("symbol", "dso"),
    by_dso = output("dso"),
    by_thread = output("process_name", "thread_name"),
    by_process = output("process_name"),
    events = {
      key = { "event" },
      help = "perf's totals for each event; non_filtered are those that pass the filters",
      columns = { total_period = { better = "lower" }, nr_lost_samples = { better = "lower" } },
    },
  },
  order = { "by_symbol", "by_dso", "by_thread", "by_process", "events" },
  run = function(trace, params)
    local samples = profile.chosen(trace, params)
    local events = event_totals(trace, samples)
    if params.by == "symbol" then profile.warn_of_symbols(trace, samples) end
    return { ["by_" .. params.by] = ranking(trace, samples, events, params), events = events }
  end,
}
