-- A script for --trust: the tables whose rows differ between its trace and `params.export`.

local THREAD = { "tid", "pid" }
local COLUMNS = {
  sched = {
    "ts", "dur", "cpu", "thread_name", "end_state", "priority", "open", "lossy",
    table.unpack(THREAD),
  },
  slice = {
    "ts", "dur", "self_dur", "depth", "name", "category", "kind", "track_name", "cpu", "open",
    "lossy", table.unpack(THREAD),
  },
  counter = { "ts", "name", "value", "unit", "cpu", table.unpack(THREAD) },
  wakeup = { "ts", "cpu", "target_cpu", table.unpack(THREAD) },
  sample = { "ts", "tid", "event", "period", "symbol" },
  suspend = { "ts", "dur", "open" },
  loss = { "ts", "dur", "cpu", "layer", "reason", "events", "affects" },
}

local export = tracelua.load(params.export)
local differing, rows = {}, 0
for name, columns in pairs(COLUMNS) do
  local ours, theirs = trace[name], export[name]
  if name == "sched" and trace.is_window then -- whose last runs are cut
    local is_over = tracelua.expr("ts + dur < $1", trace.end_ts)
    ours, theirs = ours:where(is_over), theirs:where(is_over)
  end
  local both = ours:select(columns):derive("side", 1)
    :concat(theirs:select(columns):derive("side", -1))
  local unmatched = both:group_by(columns):agg("excess = sum(side)"):where("excess ~= 0")
  if #unmatched > 0 or trace:has(name) ~= export:has(name) then differing[#differing + 1] = name end
  rows = rows + #ours
end
for _, name in ipairs { "start_ts", "end_ts" } do
  if trace[name] ~= export[name] then differing[#differing + 1] = name end
end
if trace.quality.status ~= export.quality.status then differing[#differing + 1] = "status" end
return { differing = differing, rows = rows }
