-- What a trace is and holds: the REPL's opening lines, and .tables.

local core = require "tracelua.core"
local grid = require "tracelua.render.grid"
local shape = require "tracelua.base.shape"
local style = require "tracelua.base.style"
local terminal = require "tracelua.render.formats.table"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local overview = {}

local LABEL = 9 -- cells

-- { a table, what to try if it has rows }, best first.
local SUGGESTIONS = {
  { "sched", ".run cpu" },
  { "sample", ".run hotspots" },
  { "kill", ".run oom" },
  { "slice", 'trace.slice:sort("-dur"):select("dur", "name", "thread_name")' },
  { "sched", 'trace.sched:group_by("thread_name"):agg("time = sum(dur)"):sort("-time")' },
  { "sample", 'trace.sample:group_by("dso"):agg("n = count()"):sort("-n")' },
  { "counter", 'trace.counter:group_by("name"):agg("readings = count()", "peak = max(value)")' },
  { "ftrace_event", 'trace.ftrace_event:group_by("name"):agg("n = count()"):sort("-n")' },
  { "stats", "trace.stats" },
  { "thread", "trace.thread" },
  { "", "trace.metadata" },
  { "", ".tables" },
}

-- A line of items after a label, broken only between items.
local function labelled(out, label, items, gap, context)
  local lead, used = style.paint(context, "dim", style.fit(label, LABEL)), LABEL
  for i, item in ipairs(items) do
    local plain, room = item:gsub("\27%[%d+m", ""), (context.width or math.huge) - LABEL - 1
    if unicode.width(plain) > room and gap ~= "\n" then
      plain = style.cut(plain, math.max(room, LABEL))
      item = plain
    end
    local cells = unicode.width(plain)
    if i > 1 and (gap == "\n" or used + #gap + cells >= (context.width or math.huge)) then
      lead, used = gap:gsub("%s+$", "") .. "\n" .. (" "):rep(LABEL), LABEL
    elseif i > 1 then
      lead, used = gap, used + #gap
    end
    out:write(lead .. item)
    used = used + cells
  end
  out:write(items[1] and "\n" or "")
end

local function device(trace)
  local facts, parts = trace.metadata, {}
  local function add(text) parts[#parts + 1] = text and unicode.clean(tostring(text)) or nil end
  add(facts.android_build_fingerprint or facts.hostname)
  add(facts.android_soc_model)
  add(facts.system_release and (facts.system_name or "Linux") .. " " .. facts.system_release)
  add(facts.system_machine)
  add(trace.cpu_count > 0 and units.counted(trace.cpu_count, "CPU"))
  return parts[1] and parts or { "not described" }
end

--- The file, device, duration and quality of { trace, origin, path }; `path` is optional.
function overview.trace(out, loaded, context)
  local trace = loaded.trace
  local length = units.format(trace.dur, "ns")
  if trace.is_window then
    length = length .. " from " .. units.format(trace.start_ts, "ts", loaded.origin)
  end
  local parts = { trace.format, length }
  if loaded.path then
    table.insert(parts, 1, style.paint(context, "bold", unicode.clean(loaded.path)))
  end
  labelled(out, "trace", parts, ", ", context)
  labelled(out, "device", device(trace), ", ", context)
  labelled(out, "quality", { terminal.quality(trace.quality, context) }, "", context)
end

-- The tables that have rows, as words and as a set. None is built just for this: one that is
-- still to be built is listed if it was recorded.
local function filled_tables(loaded, context)
  local trace, items, filled = loaded.trace, {}, { [""] = true }
  for _, name in ipairs(trace:tables()) do
    local count = not loaded.unbuilt[name] and #trace[name]
    if count and count > 0 or not count and trace:has(name) then
      local suffix = count and " " .. style.paint(context, "dim", units.format(count)) or ""
      items[#items + 1], filled[name] = name .. suffix, true
    end
  end
  return items, filled
end

local function suggestions(filled, context)
  local items, has_metric = {}, false
  for _, suggestion in ipairs(SUGGESTIONS) do
    local is_metric = suggestion[2]:find("^%.run")
    local fits = #suggestion[2] + LABEL <= (context.width or math.huge)
    if #items < 2 and fits and filled[suggestion[1]] and not (is_metric and has_metric) then
      items[#items + 1] = style.paint(context, "cyan", suggestion[2])
      has_metric = has_metric or is_metric
    end
  end
  items[3] = style.paint(context, "cyan", "help()")
    .. style.paint(context, "dim", "    Tab completes, and Ctrl-D leaves")
  return items
end

--- What the REPL opens with.
function overview.banner(out, loaded, context)
  overview.trace(out, loaded, context)
  local items, filled = filled_tables(loaded, context)
  labelled(out, "tables", items, "  ", context)
  labelled(out, "try", suggestions(filled, context), "\n", context)
end

--- The tables that were recorded or have rows, and then the others. `counts` is by name.
function overview.tables(out, trace, counts, context)
  local rows, absent = {}, {}
  for _, known in ipairs(core.schema()) do
    if counts[known.name] > 0 or trace:has(known.name) then
      local holds = known.doc:gsub("`", "")
      rows[#rows + 1] = { table = known.name, rows = counts[known.name], holds = holds }
    else
      absent[#absent + 1] = known.name
    end
  end
  context.rows, context.counts_rows = #rows, false
  grid.draw(out, shape.grid(rows, nil, { "table", "rows", "holds" }), context, "")
  if not absent[1] then return end
  local note = "not recorded: " .. table.concat(absent, ", ")
  for _, line in ipairs(style.wrap(note, context.width)) do
    out:write(style.paint(context, "dim", line) .. "\n")
  end
end

return overview
